#pragma once

#include <reel/internal/op.h>

#include "kernels/affine_grid.h"

namespace reel::ops {

/// theta to its grid or, transposed, the grid's gradient to that of theta. Both are contiguous.
struct AffineGrid {
  element::Lattice lattice;
  std::int32_t axes;
  std::int32_t transposed;

  [[nodiscard]] std::int64_t pixels() const { return lattice.sizes[0] * lattice.sizes[1] * lattice.sizes[2]; }

  [[nodiscard]] const char* name() const { return transposed != 0 ? "affine_grid_backward" : "affine_grid"; }
  /// A coordinate in 16 bits can miss its pixel.
  static Precision precision() { return Precision::full; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  void vjp(Backward& pass) const;
};

}  // namespace reel::ops
