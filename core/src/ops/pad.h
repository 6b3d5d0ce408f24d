#pragma once

#include <reel/internal/op.h>

namespace reel::ops {

/// The inverse of slicing: `x` inside a larger tensor of `fill`, in one dimension or two.
Tensor pad(const Tensor& x, const Placement& placement, Scalar fill = 0);
Tensor pad(const Tensor& x, const Placement& first, const Placement& second, Scalar fill = 0);

}  // namespace reel::ops
