#pragma once

#include <reel/internal/window.h>

namespace reel::ops {

/// How the images on the two sides of a convolution line up. `Conv` pads both ends of an axis with equally many zeros;
/// any other border is made by `pad`.
class ConvGeometry {
 public:
  /// For the convolution of an input of `shape`.
  ConvGeometry(const char* op, const Shape& shape, const Extents& kernel, const ConvOptions& options);
  /// For the transposed convolution of an input of `shape`.
  ConvGeometry(const char* op, const Shape& shape, const Extents& kernel, const ConvTransposeOptions& options);

  [[nodiscard]] const Window& window() const { return window_; }
  /// The size of y in y = x * w.
  [[nodiscard]] const Extents& count() const { return count_; }
  /// The size of x with the border that `Conv` does not make.
  [[nodiscard]] const Extents& bordered_size() const { return image_; }

  [[nodiscard]] Tensor with_border(const Tensor& x) const;
  /// The transpose of `with_border`, for a border of zeros.
  [[nodiscard]] Tensor without_border(const Tensor& x) const;

 private:
  /// Sets the padding before the image to half of what "same" needs, and returns the rest.
  Extents pad_to_same(const char* op);
  void split_padding(const Extents& after);

  Window window_;
  Extents image_;
  Extents count_;
  PadMode mode_ = PadMode::constant;
  /// As `pad` takes it, or empty for none.
  Dims border_;
};

}  // namespace reel::ops
