#include "ops/images.h"

#include <reel/internal/apply.h>

namespace reel::ops {

void check_images(const char* op, const char* argument, const Tensor& x, std::size_t rank) {
  require_floating(op, argument, x);
  check_image_shape(op, argument, x.shape(), rank);
}

Tensor as_separate_channels(const Tensor& x, std::size_t rank) {
  Tensor images = batched(x, rank);
  if (images.is_channels_last()) return images;
  if (!images.is_contiguous()) return images.channels_last();
  return images.view(joined({images.size(0) * images.size(1), 1}, extents_of(x.shape(), rank)));
}

Tensor with_leading_dims_of(const Tensor& result, const Tensor& x, std::size_t rank) {
  const Shape leading(std::span(x.shape().begin(), x.shape().size() - rank));
  return result.reshape(joined(leading, extents_of(result.shape(), rank)));
}

}  // namespace reel::ops
