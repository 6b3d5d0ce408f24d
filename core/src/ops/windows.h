#pragma once

#include <reel/core/tensor.h>

// Sliding windows over [N, C, H, W], which is what convolution and pooling decompose into.
namespace reel::ops {

struct Window {
  Size2 kernel;
  Size2 stride;
  Size2 padding;
  Size2 dilation = 1;

  /// How many windows fit into an image. With `ceil_mode`, the last may hang over the padding, but starts before it.
  [[nodiscard]] Size2 count(Size2 image, bool ceil_mode = false) const;
  [[nodiscard]] bool overlaps() const;
  /// Throws, naming `op`, unless the sizes make sense and one window fits the images of `shape`.
  void check(const char* op, const Shape& shape, bool ceil_mode = false) const;
};

inline Size2 image_size(const Shape& shape) { return {shape[shape.size() - 2], shape[shape.size() - 1]}; }

/// `x` as a channels-last batch of images. It may lack its batch dimension.
Tensor as_image_batch(const char* op, const Tensor& x);
/// Takes the batch dimension off `result` again if `x` had none.
inline Tensor like_input(const Tensor& result, const Tensor& x) { return x.dim() == 3 ? result.squeeze(0) : result; }

/// [N, C, count.h, count.w, kernel.h, kernel.w]: a view of `x`, or of a copy padded with `fill`.
Tensor unfold(const Tensor& x, const Window& window, Size2 count, Scalar fill = 0);
/// The transpose of `unfold`: adds each window back onto an image.
Tensor fold(const Tensor& windows, const Window& window, Size2 image);

}  // namespace reel::ops
