#pragma once

#include <reel/core/tensor.h>

namespace reel::ops {

/// Where a tensor goes within a longer dimension of `size`: its element i lands at `start + i * step`.
struct Placement {
  std::size_t dim = 0;
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t size = 0;
};

/// The inverse of slicing: `x` inside a larger tensor of `fill`, in one dimension or two.
Tensor pad(const Tensor& x, const Placement& placement, Scalar fill = 0);
Tensor pad(const Tensor& x, const Placement& first, const Placement& second, Scalar fill = 0);

}  // namespace reel::ops
