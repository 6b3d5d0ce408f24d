#pragma once

#include <reel/internal/layout.h>
#include <reel/internal/window.h>

// Window ops take batches of images, [N, C, extents...], stored channels-last.
namespace reel::ops {

/// The name of an op for images of each rank: REEL_NAMES_BY_RANK("conv", "")[1] is "conv2d".
#define REEL_NAMES_BY_RANK(stem, suffix) \
  std::array<const char*, 3> { stem "1d" suffix, stem "2d" suffix, stem "3d" suffix }

/// Throws unless `x` is a floating batch of images of `rank`, or one such image.
void check_images(const char* op, const char* argument, const Tensor& x, std::size_t rank);

/// `x`, with a batch dimension if it lacks one.
inline Tensor batched(const Tensor& x, std::size_t rank) { return x.shape().size() == rank + 1 ? x.unsqueeze(0) : x; }

/// `x` as a batch for an op that treats all channels alike. The channels of a contiguous tensor become images with
/// one channel each, which saves transposing it.
Tensor as_separate_channels(const Tensor& x, std::size_t rank);
/// `result`, a batch, with the batch and channel dimensions that `x` has.
Tensor with_leading_dims_of(const Tensor& result, const Tensor& x, std::size_t rank);

inline TensorSpec image_spec(const Shape& shape, DType dtype, Device device) {
  return dense_spec(shape, dtype, device, DimOrder::channels_last(shape.size()));
}
/// A batch like `x`, of images of another size.
inline TensorSpec resized(const TensorSpec& x, const Extents& size) {
  return image_spec(joined({x.shape[0], x.shape[1]}, size), x.dtype, x.device);
}

}  // namespace reel::ops
