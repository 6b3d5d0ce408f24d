#include "ops/unfold.h"

#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include "ops/images.h"

namespace reel {
namespace ops {

Dims patch_dims(std::size_t rank, Unfold::Order order) {
  const std::size_t rotation = order == Unfold::Order::by_window ? 0 : rank;
  Dims dims{0};
  for (std::size_t i = 0; i < 2 * rank; ++i) dims.push_back(static_cast<std::int64_t>(2 + (i + rotation) % (2 * rank)));
  dims.push_back(1);
  return dims;
}

ResultSpecs Unfold::infer(Inputs inputs) const {
  const TensorSpec& x = inputs[0].spec();
  const Shape shape = joined(joined({x.shape[0], x.shape[1]}, count), window.all(&Window::Axis::kernel));
  TensorSpec layout{shape, shape};
  auto stride = static_cast<std::int64_t>(shape.size());
  for (const std::int64_t dim : patch_dims(window.rank, order)) layout.strides[dim] = stride--;
  return {dense_spec(shape, x.dtype, x.device, DimOrder::of(layout))};
}

void Unfold::vjp(Backward& pass) const {
  const Tensor& gradient = pass.gradient(0);
  const Fold op{.window = window, .image = extents_of(pass.input_spec(0).shape, window.rank)};
  pass.give(0, call(op, gradient.size(1) == 1 ? gradient : gradient.channels_last()));
}

ResultSpecs Fold::infer(Inputs inputs) const { return {resized(inputs[0].spec(), image)}; }

void Fold::vjp(Backward& pass) const {
  const TensorSpec& patches = pass.input_spec(0);
  const Extents count(std::span(patches.shape.begin() + 2, window.rank));
  pass.give(0, call(Unfold{window, Unfold::Order::by_kernel_element, count}, pass.gradient(0).channels_last()));
}

}  // namespace ops

// In PyTorch's layout, each channel is an image of its own.
Tensor unfold(const Tensor& x, const PerAxis& kernel, const UnfoldOptions& options) {
  ops::check_images("unfold", "input", x, 2);
  const Window window = Window::checked("unfold", 2, kernel, options.stride, options.padding, options.dilation);
  const Extents count = window.count("unfold", x.shape());
  const Tensor images = ops::batched(x, 2);
  const Tensor planes = images.contiguous().view({images.size(0) * images.size(1), 1, x.size(-2), x.size(-1)});
  const Tensor patches = call(ops::Unfold{window, ops::Unfold::Order::by_kernel_element, count}, planes);
  Shape shape{images.size(0), images.size(1) * patches.size(4) * patches.size(5), count[0] * count[1]};
  if (x.dim() == 3) shape.erase(0);
  return patches.permute({0, 1, 4, 5, 2, 3}).view(shape);
}

Tensor fold(const Tensor& columns, const PerAxis& output_size, const PerAxis& kernel, const UnfoldOptions& options) {
  require_floating("fold", "input", columns);
  const Window window = Window::checked("fold", 2, kernel, options.stride, options.padding, options.dilation);
  const Extents image = checked_extents("fold", "output_size", output_size, 2, 1);
  const Extents count = window.count("fold", Shape(image));
  const Extents taps = window.all(&Window::Axis::kernel);
  if ((columns.dim() != 2 && columns.dim() != 3) || columns.size(-2) % (taps[0] * taps[1]) != 0 ||
      columns.size(-1) != count[0] * count[1]) {
    fail("fold: input {} must be [N, C * {}, {}], with or without N, for kernel_size {} and output_size {}",
         columns.shape(), taps[0] * taps[1], count[0] * count[1], Dims(taps), Dims(image));
  }
  Shape shape{columns.dim() == 3 ? columns.size(0) : 1, columns.size(-2) / (taps[0] * taps[1]), image[0], image[1]};
  const Tensor patches = columns.reshape({shape[0] * shape[1], 1, taps[0], taps[1], count[0], count[1]});
  if (columns.dim() == 2) shape.erase(0);
  return call(ops::Fold{.window = window, .image = image}, patches.permute({0, 1, 4, 5, 2, 3})).view(shape);
}

}  // namespace reel
