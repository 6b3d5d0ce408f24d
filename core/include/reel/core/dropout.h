#pragma once

#include <reel/core/tensor.h>

namespace reel {

/// In training, zeroes each element with probability `p` and divides the others by 1 - p. Otherwise returns `x`.
Tensor dropout(const Tensor& x, double p = 0.5, bool training = true);

}  // namespace reel
