#pragma once

#include <reel/core/tensor.h>

namespace reel {

struct ConvOptions {
  Size2 stride = 1;
  Size2 padding = 0;
  Size2 dilation = 1;
  std::int64_t groups = 1;
};

/// Cross-correlates `x` [N, C, H, W] with `weight` [K, C / groups, R, S] and adds `bias` [K] if that is defined.
/// The result is stored channels-last. As in all image ops, `x` may lack its batch dimension.
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {}, const ConvOptions& options = {});

}  // namespace reel
