#pragma once

#include <reel/core/conv.h>
#include <reel/core/per_axis.h>
#include <reel/core/pooling.h>
#include <reel/internal/layout.h>

#include <array>
#include <cstdint>

// The sliding windows of convolution and pooling, and the checks of their options, which functions and layers share.
// "Image" stands for the one, two or three spatial axes of a tensor.
namespace reel {

/// A size for each axis of an image.
using Extents = PerAxis::Values;

/// The last `rank` sizes of `shape`.
Extents extents_of(const Shape& shape, std::size_t rank);

/// Throws unless `shape` is that of a batch of images of `rank`, or of one.
void check_image_shape(const char* op, const char* argument, const Shape& shape, std::size_t rank);

/// `option` for each of `rank` axes. Throws, naming it, unless it has one number or `rank`, from `least` to 2^30.
Extents checked_extents(const char* op, const char* name, const PerAxis& option, std::size_t rank, std::int64_t least);

/// Small enough to be among an op's attributes.
struct Window {
  struct Axis {
    std::int32_t kernel = 1;
    std::int32_t stride = 1;
    /// Where the first window starts, before the image.
    std::int32_t padding = 0;
    std::int32_t dilation = 1;

    /// How far a window stretches.
    [[nodiscard]] std::int64_t reach() const { return std::int64_t{dilation} * (kernel - 1) + 1; }
    /// How far `count` windows stretch.
    [[nodiscard]] std::int64_t span(std::int64_t count) const { return (count - 1) * stride + reach(); }
  };

  std::array<Axis, 3> axes{};
  std::uint32_t rank = 0;

  /// Throws, naming `op` and the option, unless all of them make sense.
  static Window checked(const char* op, std::size_t rank, const PerAxis& kernel, const PerAxis& stride,
                        const PerAxis& padding, const PerAxis& dilation);

  /// One member of every axis.
  [[nodiscard]] Extents all(std::int32_t Axis::* member) const;
  [[nodiscard]] bool overlaps() const;

  /// How many windows fit into the images of `shape`, with `after` as the padding behind each axis. With `ceil_mode`,
  /// the last may hang over that, but starts before it. Throws, naming `op`, if none fits.
  [[nodiscard]] Extents count(const char* op, const Shape& shape, const Extents& after, bool ceil_mode = false) const;
  /// With as much padding behind as before.
  [[nodiscard]] Extents count(const char* op, const Shape& shape, bool ceil_mode = false) const {
    return count(op, shape, all(&Axis::padding), ceil_mode);
  }
};

// Each of these throws, naming `op`, for options that suit no input.
Window pool_window(const char* op, std::size_t rank, const PerAxis& kernel, const MaxPoolOptions& options);
Window pool_window(const char* op, std::size_t rank, const PerAxis& kernel, const AvgPoolOptions& options);
/// Its padding is that before the image, or zero for "same".
Window conv_window(const char* op, std::size_t rank, const PerAxis& kernel, const ConvOptions& options);
Window conv_window(const char* op, std::size_t rank, const PerAxis& kernel, const ConvTransposeOptions& options);

/// The size of the images that a transposed convolution makes of those of `shape`, before any output padding.
Extents transposed_size(const char* op, const Shape& shape, const Window& window, const Padding& padding);

}  // namespace reel
