#include <reel/core/matmul.h>
#include <reel/nn/linear.h>

#include "layer_support.h"

namespace reel::nn {

Linear::Linear(std::int64_t in_features, std::int64_t out_features, const LinearOptions& options) {
  detail::require_at_least("Linear", "in_features", in_features, 1);
  detail::require_at_least("Linear", "out_features", out_features, 1);
  const auto fan_in = static_cast<double>(in_features);
  weight = Parameter{detail::initial_values({out_features, in_features}, fan_in)};
  if (options.bias) bias = Parameter{detail::initial_values({out_features}, fan_in)};
}

Tensor Linear::operator()(const Tensor& x) const { return linear(x, weight, bias); }

void Linear::fields(Fields& field) {
  field("weight", weight);
  field("bias", bias);
}

}  // namespace reel::nn
