#pragma once

#include <reel/core/tensor.h>

namespace reel {

/// In training, zeroes each element with probability `p` and divides the others by 1 - p. Otherwise returns `x`.
Tensor dropout(const Tensor& x, double p = 0.5, bool training = true);

// The same for whole channels of [N, C, ...] or [C, ...], with one, two or three dimensions after the channels.
Tensor dropout1d(const Tensor& x, double p = 0.5, bool training = true);
Tensor dropout2d(const Tensor& x, double p = 0.5, bool training = true);
Tensor dropout3d(const Tensor& x, double p = 0.5, bool training = true);

}  // namespace reel
