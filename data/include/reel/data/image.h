#pragma once

#include <reel/core/tensor.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

// Looking at tensors, as torchvision's functions of the same names do. Both take a batch [N, C, H, W], or one image
// [C, H, W] or [H, W], with 1 (grey), 3 (RGB) or 4 (RGBA) channels, in a floating dtype or u8.
namespace reel::data {

struct MakeGridOptions {
  /// Images in each row.
  std::int64_t nrow = 8;
  /// Pixels between the images and around them.
  std::int64_t padding = 2;
  /// Maps `value_range` to [0, 1], and clamps. The result is floating.
  bool normalize = false;
  /// The least and the greatest value by default.
  std::optional<std::array<double, 2>> value_range{};
  /// Takes that default from each image, rather than from all.
  bool scale_each = false;
  double pad_value = 0;
};

/// One image [3 or 4, H', W'] with the batch laid out in rows. A single image gets no padding.
Tensor make_grid(const Tensor& images, const MakeGridOptions& options = {});

/// Writes `make_grid(images, options)` as an 8-bit PNG, atomically. Floating values run from 0 to 1 and are clamped;
/// NaN is an error. `path` must end in ".png".
void save_image(const std::string& path, const Tensor& images, const MakeGridOptions& options = {});

}  // namespace reel::data
