#include <reel/internal/fail.h>
#include <reel/nn/conv.h>

#include "layer_support.h"

namespace reel::nn {

Conv2d::Conv2d(std::int64_t in_channels, std::int64_t out_channels, Size2 kernel_size, const Conv2dOptions& options)
    : options_{.stride = options.stride,
               .padding = options.padding,
               .dilation = options.dilation,
               .groups = options.groups} {
  detail::require_at_least("Conv2d", "in_channels", in_channels, 1);
  detail::require_at_least("Conv2d", "out_channels", out_channels, 1);
  detail::require_at_least("Conv2d", "kernel_size", kernel_size, 1);
  detail::require_at_least("Conv2d", "stride", options.stride, 1);
  detail::require_at_least("Conv2d", "padding", options.padding, 0);
  detail::require_at_least("Conv2d", "dilation", options.dilation, 1);
  detail::require_at_least("Conv2d", "groups", options.groups, 1);
  if (in_channels % options.groups != 0 || out_channels % options.groups != 0) {
    fail("Conv2d: groups is {}, but must divide both in_channels {} and out_channels {}", options.groups, in_channels,
         out_channels);
  }

  const std::int64_t channels = in_channels / options.groups;
  const double fan_in =
      static_cast<double>(channels) * static_cast<double>(kernel_size.h) * static_cast<double>(kernel_size.w);
  const Tensor stored = detail::initial_values({out_channels, kernel_size.h, kernel_size.w, channels}, fan_in);
  weight = Parameter{stored.permute({0, 3, 1, 2})};
  if (options.bias) bias = Parameter{detail::initial_values({out_channels}, fan_in)};
}

Tensor Conv2d::operator()(const Tensor& x) const { return conv2d(x, weight, bias, options_); }

void Conv2d::fields(Fields& field) {
  field("weight", weight);
  field("bias", bias);
  field("options", options_);
}

}  // namespace reel::nn
