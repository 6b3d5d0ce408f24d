#include <reel/core/creation.h>
#include <reel/core/pooling.h>
#include <reel/internal/fail.h>

#include "ops/images.h"
#include "ops/scatter.h"

namespace reel {
namespace {

Extents unpooled_size(const char* op, std::size_t rank, const Shape& input, const PerAxis& kernel,
                      const MaxUnpoolOptions& options) {
  const Window window = pool_window(op, rank, kernel, MaxPoolOptions{options.stride, options.padding});
  Extents least = extents_of(input, rank);
  for (std::size_t i = 0; i < rank; ++i)
    least[i] = window.axes[i].span(least[i]) - 2 * std::int64_t{window.axes[i].padding};
  if (options.output_size.values().empty()) return least;
  const Extents size = checked_extents(op, "output_size", options.output_size, rank, 1);
  for (std::size_t i = 0; i < rank; ++i) {
    if (std::abs(size[i] - least[i]) < window.axes[i].stride) continue;
    fail("{}: output_size is {}, but must be within a stride of {} for input {}", op, Dims(size), Dims(least), input);
  }
  return size;
}

Tensor max_unpool(const char* op, std::size_t rank, const Tensor& x, const Tensor& indices, const PerAxis& kernel,
                  const MaxUnpoolOptions& options) {
  ops::check_images(op, "input", x, rank);
  ops::require_index_type(op, indices);
  if (indices.shape() != x.shape()) fail("{}: the indices {} must match the input {}", op, indices.shape(), x.shape());
  const std::size_t first = x.shape().size() - rank;
  const Shape shape =
      joined(Shape(std::span(x.shape().begin(), first)), unpooled_size(op, rank, x.shape(), kernel, options));
  check_shape(op, shape);
  const auto flat = [&](const Tensor& images) { return images.flatten(static_cast<int>(first)); };
  const Tensor blank = zeros({}, options_of(x)).expand(shape);
  return ops::Scattering(op, "max_unpool: index {} is out of range for images of {} elements", flat(blank), first,
                         flat(indices), flat(x))
      .assigned()
      .view(shape);
}

}  // namespace

Tensor max_unpool1d(const Tensor& x, const Tensor& indices, const PerAxis& kernel, const MaxUnpoolOptions& options) {
  return max_unpool(__func__, 1, x, indices, kernel, options);
}

Tensor max_unpool2d(const Tensor& x, const Tensor& indices, const PerAxis& kernel, const MaxUnpoolOptions& options) {
  return max_unpool(__func__, 2, x, indices, kernel, options);
}

Tensor max_unpool3d(const Tensor& x, const Tensor& indices, const PerAxis& kernel, const MaxUnpoolOptions& options) {
  return max_unpool(__func__, 3, x, indices, kernel, options);
}

}  // namespace reel
