#pragma once

#include <reel/core/tensor.h>

#include <cstdint>

// Warping images. A grid holds a point for each pixel of the result, as (x, y) or (x, y, z), where x runs along the
// last dimension. The image spans -1 to 1: with `align_corners` those are the centres of its first and last pixels,
// and without it their outer edges. Give both functions the same `align_corners`.
namespace reel {

struct AffineGridOptions {
  bool align_corners = false;
};

/// The grid [N, H, W, 2] that `theta` [N, 2, 3] makes of the pixels of images of `size` [N, C, H, W]; or the grid
/// [N, D, H, W, 3] for `theta` [N, 3, 4] and [N, C, D, H, W]. Under `Autocast` it is f32.
Tensor affine_grid(const Tensor& theta, const Shape& size, const AffineGridOptions& options = {});

enum class GridSampleMode : std::uint8_t { bilinear, nearest };
/// What lies outside the image.
enum class GridPadding : std::uint8_t { zeros, border, reflection };

struct GridSampleOptions {
  /// On volumes, `bilinear` is trilinear.
  GridSampleMode mode = GridSampleMode::bilinear;
  GridPadding padding_mode = GridPadding::zeros;
  bool align_corners = false;
};

/// Reads `x` [N, C, H, W] at the points of `grid` [N, H', W', 2], which gives [N, C, H', W'] in the dtype of `x`;
/// likewise for volumes. The grid may have another floating dtype. A point with a NaN coordinate gives NaN.
Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampleOptions& options = {});

}  // namespace reel
