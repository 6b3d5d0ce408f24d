#include "ops/affine_grid.h"

#include <reel/core/spatial_transformer.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

namespace reel {

ResultSpecs ops::AffineGrid::infer(Inputs inputs) const {
  const TensorSpec& input = inputs[0].spec();
  if (transposed != 0) return {dense_spec({input.shape[0], axes, axes + 1}, input.dtype, input.device)};
  Shape shape{input.shape[0], axes};
  for (int axis = 0; axis < axes; ++axis) shape.insert(1, lattice.sizes[axis]);
  check_shape(name(), shape);
  return {dense_spec(shape, input.dtype, input.device)};
}

void ops::AffineGrid::vjp(Backward& pass) const {
  pass.give(0, call(AffineGrid{lattice, axes, 1 - transposed}, pass.gradient(0).contiguous()));
}

Tensor affine_grid(const Tensor& theta, const Shape& size, const AffineGridOptions& options) {
  require_floating("affine_grid", "theta", theta);
  if (size.size() != 4 && size.size() != 5) {
    fail("affine_grid: the size {} must be [N, C, H, W] or [N, C, D, H, W]", size);
  }
  const auto axes = static_cast<std::int32_t>(size.size() - 2);
  if (const Shape wanted{size[0], axes, axes + 1}; theta.shape() != wanted) {
    fail("affine_grid: theta is {}, but the size {} needs {}", theta.shape(), size, wanted);
  }
  ops::AffineGrid op{{{1, 1, 1}, options.align_corners ? 1 : 0}, axes, 0};
  for (int axis = 0; axis < axes; ++axis) {
    op.lattice.sizes[axis] = size[size.size() - 1 - axis];
    if (op.lattice.sizes[axis] < 1) fail("affine_grid: the images of size {} must have at least one pixel", size);
  }
  return call(op, theta.contiguous());
}

}  // namespace reel
