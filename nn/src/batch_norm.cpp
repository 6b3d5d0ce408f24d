#include <reel/core/batch_norm.h>
#include <reel/core/creation.h>
#include <reel/core/norm.h>
#include <reel/core/untaped.h>
#include <reel/internal/map.h>
#include <reel/nn/batch_norm.h>

#include "norm_support.h"

namespace reel::nn::detail {
namespace {

constexpr const char* kSpatialSizes[] = {"L", "H, W", "D, H, W"};

}  // namespace

TrackedNorm::TrackedNorm(const char* name, const Shape& features, const BatchNormOptions& options)
    : name_(name), features_(features), eps_(options.eps), momentum_(options.momentum) {
  check_features(name, "num_features", features);
  require_fraction(name, "momentum", momentum_);
  check_eps(name, eps_);

  if (options.affine) {
    weight = Parameter{ones(features)};
    bias = Parameter{zeros(features)};
  }
  if (options.track_running_stats) {
    running_mean = Buffer{zeros(features)};
    running_var = Buffer{ones(features)};
    num_batches_tracked = Buffer{zeros({}, {.dtype = DType::i64})};
  }
  if (options.frozen) freeze();
}

void TrackedNorm::freeze(bool frozen) {
  if (frozen && !running_mean.defined()) fail("{}: a frozen layer needs track_running_stats", name_);
  frozen_ = frozen;
  for (const Parameter* parameter : {&weight, &bias}) {
    if (parameter->defined()) parameter->set_trainable(!frozen);
  }
}

bool TrackedNorm::uses_input_statistics() const { return !running_mean.defined() || (mode.training && !frozen_); }

Tensor TrackedNorm::run_batch_norm(const Tensor& x, bool per_activation) const {
  const bool training = uses_input_statistics();
  Tensor y = batch_norm(x, running_mean, running_var, weight, bias,
                        {.training = training, .momentum = momentum_, .eps = eps_, .per_activation = per_activation});
  if (training && num_batches_tracked.defined()) {
    // As an update of state, it stands still whenever the statistics do.
    const Untaped untaped;
    const Tensor& batches = num_batches_tracked;
    for_each(expr::formula({"count_batch"}, [](X count) { return count + 1; }), {.targets = {&batches, 1}});
  }
  return y;
}

Tensor TrackedNorm::by_batch(const Tensor& x, int spatial_dims) const {
  const bool is_flat = spatial_dims == 1 && x.dim() == 2;
  if ((x.dim() != spatial_dims + 2 && !is_flat) || x.size(1) != features_[0]) {
    fail("{}: input {} must have the shape [N, {}, {}]{}", name_, x.shape(), features_[0],
         kSpatialSizes[spatial_dims - 1], spatial_dims == 1 ? ", with or without L" : "");
  }
  return run_batch_norm(x, false);
}

Tensor TrackedNorm::by_activation(const Tensor& x) const {
  Shape sample = x.shape();
  if (!sample.empty()) sample.erase(0);
  if (sample != features_) fail("{}: input {} must be a batch of samples {}", name_, x.shape(), features_);
  return run_batch_norm(x, true);
}

Tensor TrackedNorm::by_instance(const Tensor& x, int spatial_dims) const {
  const int channel_dim = x.dim() - spatial_dims - 1;
  if (channel_dim < 0 || channel_dim > 1 || x.size(channel_dim) != features_[0]) {
    fail("{}: input {} must have the shape [N, {}, {}], with or without N", name_, x.shape(), features_[0],
         kSpatialSizes[spatial_dims - 1]);
  }
  const Tensor y = instance_norm(channel_dim == 1 ? x : x.unsqueeze(0), running_mean, running_var, weight, bias,
                                 {.use_input_stats = uses_input_statistics(), .momentum = momentum_, .eps = eps_});
  return channel_dim == 1 ? y : y.squeeze(0);
}

void TrackedNorm::fields(Fields& field) {
  field("weight", weight);
  field("bias", bias);
  field("running_mean", running_mean);
  field("running_var", running_var);
  field("num_batches_tracked", num_batches_tracked);
  field("mode", mode);
  field.ignore(name_);
  field.ignore(features_);
  field("eps", eps_);
  field("momentum", momentum_);
  field("frozen", frozen_);
}

}  // namespace reel::nn::detail
