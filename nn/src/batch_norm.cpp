#include <reel/core/batch_norm.h>
#include <reel/core/creation.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>
#include <reel/nn/batch_norm.h>

#include <cmath>

#include "layer_support.h"

namespace reel::nn {

BatchNorm2d::BatchNorm2d(std::int64_t num_features, const BatchNorm2dOptions& options)
    : num_features_(num_features), eps_(options.eps), momentum_(options.momentum) {
  detail::require_at_least("BatchNorm2d", "num_features", num_features, 1);
  detail::require_fraction("BatchNorm2d", "momentum", momentum_);
  if (!std::isfinite(eps_) || eps_ < 0) fail("BatchNorm2d: eps is {}, but must be finite and not negative", eps_);

  if (options.affine) {
    weight = Parameter{ones({num_features})};
    bias = Parameter{zeros({num_features})};
  }
  if (options.track_running_stats) {
    running_mean = Buffer{zeros({num_features})};
    running_var = Buffer{ones({num_features})};
    num_batches_tracked = Buffer{zeros({}, {.dtype = DType::i64})};
  }
}

Tensor BatchNorm2d::operator()(const Tensor& x) const {
  if (x.dim() != 4 || x.size(1) != num_features_) {
    fail("BatchNorm2d: input {} must have the shape [N, {}, H, W]", x.shape(), num_features_);
  }
  Tensor y = batch_norm(x, running_mean, running_var, weight, bias,
                        {.training = mode.training || !running_mean.defined(), .momentum = momentum_, .eps = eps_});
  if (mode.training && num_batches_tracked.defined()) {
    const Untaped untaped;
    num_batches_tracked.add_(1);
  }
  return y;
}

void BatchNorm2d::fields(Fields& field) {
  field("weight", weight);
  field("bias", bias);
  field("running_mean", running_mean);
  field("running_var", running_var);
  field("num_batches_tracked", num_batches_tracked);
  field("mode", mode);
  field("num_features", num_features_);
  field("eps", eps_);
  field("momentum", momentum_);
}

}  // namespace reel::nn
