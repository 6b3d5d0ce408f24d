#pragma once

#include "kernels/element.h"

namespace reel::element {

/// The pixels of one image, as the points that an affine map is applied to. `sizes` start from the last dimension.
struct Lattice {
  i64 sizes[3];
  i64 align_corners;

  /// The homogeneous coordinates of pixel number `pixel`.
  template <class Real, class Index, int kLength>
  void locate(Index pixel, Real (&point)[kLength]) const {
    for (int axis = 0; axis + 1 < kLength; ++axis) {
      const auto size = static_cast<Index>(sizes[axis]);
      const auto last = static_cast<Real>(size - 1);
      const Real extent = align_corners != 0 && size > 1 ? last : last + 1;
      point[axis] = (2 * static_cast<Real>(pixel % size) - last) / extent;
      pixel /= size;
    }
    point[kLength - 1] = 1;
  }
};

}  // namespace reel::element
