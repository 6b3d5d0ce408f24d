#include <reel/core/interpolate.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include "ops/map.h"

// Channels-last images are handled as [N, H, W, C] throughout, so that their gradients stay channels-last too.
namespace reel {
namespace {

void check_arguments(const char* op, const Tensor& x, std::int64_t factor) {
  if (x.dim() < 3) fail("{}: input {} must be [..., C, H, W]", op, x.shape());
  if (factor < 1 || factor > (1 << 28)) fail("{}: the factor is {}, but must be from 1 to 2^28", op, factor);
}

bool has_channels_innermost(const Tensor& x) { return x.dim() == 4 && x.is_channels_last() && !x.is_contiguous(); }

/// Splits the dimensions of `x` into `parts`, puts those in `order`, and joins them into a new tensor of `shape`.
Tensor regrouped(const Tensor& x, const Shape& parts, const Dims& order, const Shape& shape) {
  return ops::copy(x.reshape(parts).permute(order), x.dtype(), DimOrder::row_major()).view(shape);
}

Shape leading_shape(const Tensor& x) {
  Shape shape = x.shape();
  for (int i = 0; i < 3; ++i) shape.erase(shape.size() - 1);
  return shape;
}

Shape with_images(Shape leading, const Shape& image) {
  for (const std::int64_t size : image) leading.push_back(size);
  return leading;
}

}  // namespace

Tensor pixel_shuffle(const Tensor& x, std::int64_t factor) {
  check_arguments("pixel_shuffle", x, factor);
  const std::int64_t r = factor, c = x.size(-3) / (r * r), h = x.size(-2), w = x.size(-1);
  if (x.size(-3) % (r * r) != 0) {
    fail("pixel_shuffle: input {} has {} channels, but the factor {} needs a multiple of {}", x.shape(), x.size(-3), r,
         r * r);
  }
  const Shape leading = leading_shape(x);
  const std::int64_t n = numel(leading);
  check_shape("pixel_shuffle", {n, c, r, r, h, w});
  if (has_channels_innermost(x)) {
    return regrouped(x.permute({0, 2, 3, 1}), {n, h, w, c, r, r}, {0, 1, 4, 2, 5, 3}, {n, h * r, w * r, c})
        .permute({0, 3, 1, 2});
  }
  return regrouped(x, {n, c, r, r, h, w}, {0, 1, 4, 2, 5, 3}, with_images(leading, {c, h * r, w * r}));
}

Tensor pixel_unshuffle(const Tensor& x, std::int64_t factor) {
  check_arguments("pixel_unshuffle", x, factor);
  const std::int64_t r = factor, c = x.size(-3), h = x.size(-2) / r, w = x.size(-1) / r;
  if (x.size(-2) % r != 0 || x.size(-1) % r != 0) {
    fail("pixel_unshuffle: the height and width of input {} must be multiples of the factor {}", x.shape(), r);
  }
  const Shape leading = leading_shape(x);
  const std::int64_t n = numel(leading);
  check_shape("pixel_unshuffle", {n, c, r, r, h, w});
  if (has_channels_innermost(x)) {
    return regrouped(x.permute({0, 2, 3, 1}), {n, h, r, w, r, c}, {0, 1, 3, 5, 2, 4}, {n, h, w, c * r * r})
        .permute({0, 3, 1, 2});
  }
  return regrouped(x, {n, c, h, r, w, r}, {0, 1, 3, 5, 2, 4}, with_images(leading, {c * r * r, h, w}));
}

}  // namespace reel
