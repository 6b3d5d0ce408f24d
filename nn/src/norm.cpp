#include <reel/core/creation.h>
#include <reel/nn/norm.h>

#include "norm_support.h"

namespace reel::nn {

LayerNorm::LayerNorm(const Shape& normalized_shape, const LayerNormOptions& options)
    : shape_(normalized_shape), eps_(options.eps) {
  detail::check_features("LayerNorm", "normalized_shape", shape_);
  detail::check_eps("LayerNorm", eps_);
  if (!options.elementwise_affine) return;
  weight = Parameter{ones(shape_)};
  if (options.bias) bias = Parameter{zeros(shape_)};
}

void LayerNorm::fields(Fields& field) {
  field("weight", weight);
  field("bias", bias);
  field.ignore(shape_);
  field("eps", eps_);
}

RMSNorm::RMSNorm(const Shape& normalized_shape, const RMSNormOptions& options)
    : shape_(normalized_shape), eps_(options.eps) {
  detail::check_features("RMSNorm", "normalized_shape", shape_);
  if (eps_) detail::check_eps("RMSNorm", *eps_);
  if (options.elementwise_affine) weight = Parameter{ones(shape_)};
}

void RMSNorm::fields(Fields& field) {
  field("weight", weight);
  field.ignore(shape_);
  field.ignore(eps_);
}

GroupNorm::GroupNorm(std::int64_t num_groups, std::int64_t num_channels, const GroupNormOptions& options)
    : num_groups_(num_groups), num_channels_(num_channels), eps_(options.eps) {
  detail::require_at_least("GroupNorm", "num_groups", num_groups, 1);
  detail::require_at_least("GroupNorm", "num_channels", num_channels, 1);
  if (num_channels % num_groups != 0) {
    fail("GroupNorm: num_channels is {}, but must be a multiple of num_groups, {}", num_channels, num_groups);
  }
  detail::check_eps("GroupNorm", eps_);
  if (!options.affine) return;
  weight = Parameter{ones({num_channels})};
  bias = Parameter{zeros({num_channels})};
}

Tensor GroupNorm::operator()(const Tensor& x) const {
  if (x.dim() < 2 || x.size(1) != num_channels_) {
    fail("GroupNorm: input {} must have the shape [N, {}, ...]", x.shape(), num_channels_);
  }
  return group_norm(x, num_groups_, weight, bias, {.eps = eps_});
}

void GroupNorm::fields(Fields& field) {
  field("weight", weight);
  field("bias", bias);
  field("num_groups", num_groups_);
  field("num_channels", num_channels_);
  field("eps", eps_);
}

LocalResponseNorm::LocalResponseNorm(std::int64_t size, const LocalResponseNormOptions& options)
    : size_(size), options_(options) {
  detail::require_at_least("LocalResponseNorm", "size", size, 1);
}

void LocalResponseNorm::fields(Fields& field) {
  field("size", size_);
  field.ignore(options_);
}

}  // namespace reel::nn
