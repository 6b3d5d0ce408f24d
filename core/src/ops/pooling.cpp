#include "ops/pooling.h"

#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/pooling.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include <limits>

namespace reel {
namespace ops {
namespace {

constexpr double kLowest = -std::numeric_limits<double>::infinity();

TensorSpec images_like(const TensorSpec& x, Size2 size) {
  return dense_spec({x.shape[0], x.shape[1], size.h, size.w}, x.dtype, x.device, DimOrder::channels_last(4));
}

/// Where each of `count` windows starts along one axis of the image.
Tensor window_starts(const Window& window, Size2 count, std::int64_t Size2::* axis, const TensorOptions& options) {
  return arange(count.*axis, options) * window.stride.*axis - window.padding.*axis;
}

/// For each window of `x`, the position of its first maximum among the window's elements.
Tensor winners(const Tensor& x, const Window& window, Size2 count) {
  const Tensor first = argmax(unfold(x, window, count, kLowest), {4, 5});
  if (window.padding == Size2{0}) return first.to(DType::i32);
  // The padding ties with a window of -inf, but must not win.
  const auto past_padding = [](X position, X top, X left, X width) {
    return maximum(position, maximum(-top, 0) * width + maximum(-left, 0));
  };
  return map_to(DType::i32, {"past_padding"}, past_padding, first,
                window_starts(window, count, &Size2::h, options_of(first)).unsqueeze(1),
                window_starts(window, count, &Size2::w, options_of(first)), window.kernel.w);
}

/// How many elements each window averages over, as a number or as [count.h, count.w].
Operand divisor(const Pool& pool, Size2 image, const TensorOptions& options) {
  const Window& window = pool.window;
  const Size2 count = window.count(image, pool.ceil_mode != 0);
  const bool counts_padding = pool.mode == Pool::Mode::average_with_padding;
  if (count == window.count(image) && (counts_padding || window.padding == Size2{0})) {
    return window.kernel.h * window.kernel.w;
  }
  const auto along = [&](std::int64_t Size2::* axis) {
    const std::int64_t margin = counts_padding ? window.padding.*axis : 0;
    const Tensor start = window_starts(window, count, axis, options);
    return minimum(start + window.kernel.*axis, image.*axis + margin) - maximum(start, -margin);
  };
  return along(&Size2::h).unsqueeze(1) * along(&Size2::w);
}

}  // namespace

ResultSpecs Pool::infer(Inputs inputs) const {
  return {images_like(inputs[0].spec(), window.count(image_size(inputs[0].shape()), ceil_mode != 0))};
}

Saved Pool::saves(Positions /*needed*/) const { return mode == Mode::max ? Saved{{0}, {0}} : Saved{}; }

void Pool::vjp(Backward& pass) const {
  const PoolBackward op{*this, image_size(pass.input_spec(0).shape)};
  const Tensor gradient = pass.gradient(0).channels_last();
  pass.give(0, mode == Mode::max ? call(op, gradient, pass.input(0), pass.result(0)) : call(op, gradient));
}

Results Pool::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor& x = inputs[0];
  const Size2 image = image_size(x.shape());
  const Size2 count = window.count(image, ceil_mode != 0);
  if (mode == Mode::max) return {amax(unfold(x, window, count, kLowest), {4, 5})};
  const Tensor sums = sum(unfold(x, window, count), {4, 5}, {.dtype = widened(x.dtype())});
  return {
      map_to(x.dtype(), {"average"}, [](X a, X b) { return a / b; }, sums, divisor(*this, image, options_of(sums)))};
}

ResultSpecs PoolBackward::infer(Inputs inputs) const { return {images_like(inputs[0].spec(), image)}; }

Results PoolBackward::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor& dy = inputs[0];
  const Window& window = forward.window;
  const Shape windows{dy.size(0), dy.size(1), dy.size(2), dy.size(3), window.kernel.h, window.kernel.w};
  const auto per_window = [](const Tensor& x) { return x.unsqueeze(-1).unsqueeze(-1); };
  if (forward.mode != Pool::Mode::max) {
    const Tensor share = dy / divisor(forward, image, {.dtype = widened(dy.dtype()), .device = dy.device()});
    return {fold(per_window(share).expand(windows), window, image).to(dy.dtype())};
  }
  const Tensor winner = winners(inputs[1], window, image_size(dy.shape()));
  const Tensor places = arange(window.kernel.h * window.kernel.w, {.dtype = DType::i32, .device = dy.device()});
  const auto route = [](X gradient, X won, X place) { return where(won == place, gradient, 0); };
  // Channels stay innermost, as they are in dy and in the result.
  const TensorSpec layout{windows, {6, 1, 5, 4, 3, 2}};
  const Tensor routed = map(expr::formula({"route_to_maximum"}, route),
                            std::array{per_window(dy), per_window(winner), places.view({window.kernel.h, -1})},
                            {.order = DimOrder::of(layout)});
  return {fold(routed, window, image).channels_last()};
}

}  // namespace ops

namespace {

using Mode = ops::Pool::Mode;

Tensor pool(const Tensor& x, const ops::Window& window, Mode mode, bool ceil_mode) {
  const ops::Pool op{window, mode, static_cast<std::int32_t>(ceil_mode)};
  const Tensor images = ops::as_image_batch(op.name(), x);
  window.check(op.name(), x.shape(), ceil_mode);
  if (2 * window.padding.h > window.kernel.h || 2 * window.padding.w > window.kernel.w) {
    fail("{}: the padding [{}, {}] is more than half of the kernel [{}, {}]", op.name(), window.padding.h,
         window.padding.w, window.kernel.h, window.kernel.w);
  }
  return ops::like_input(call(op, images), x);
}

/// Pools one dimension into `count` bins, which may differ in size and overlap.
Tensor pool_bins(const Tensor& x, int dim, std::int64_t count, Mode mode) {
  const std::int64_t size = x.size(dim);
  std::vector<Tensor> bins;
  for (std::int64_t bin = 0; bin < count; ++bin) {
    const Tensor part = x.slice(dim, bin * size / count, ceil_div((bin + 1) * size, count));
    bins.push_back(mode == Mode::max ? gather(part, dim, argmax(part, dim, {.keepdim = true}))
                                     : mean(part, dim, {.keepdim = true, .dtype = widened(x.dtype())}));
  }
  return cat(bins, dim);
}

Tensor adaptive_pool(const char* op, const Tensor& x, Size2 output, Mode mode) {
  const Tensor images = ops::as_image_batch(op, x);
  const Size2 image = ops::image_size(x.shape());
  if (output.h < 1 || output.w < 1) fail("{}: the output size [{}, {}] must be positive", op, output.h, output.w);
  if (image.h == 0 || image.w == 0) fail("{}: the images of input {} are empty", op, x.shape());
  check_shape(op, {images.size(0), images.size(1), output.h, output.w});
  if (image.h % output.h == 0 && image.w % output.w == 0) {
    const Size2 kernel{image.h / output.h, image.w / output.w};
    return ops::like_input(pool(images, {kernel, kernel, 0}, mode, false), x);
  }
  // Columns first, so that of equal maxima the first in row-major order wins.
  return ops::like_input(pool_bins(pool_bins(images, 3, output.w, mode), 2, output.h, mode).to(x.dtype()), x);
}

}  // namespace

Tensor max_pool2d(const Tensor& x, Size2 kernel, const MaxPoolOptions& options) {
  return pool(x, {kernel, options.stride.value_or(kernel), options.padding}, Mode::max, options.ceil_mode);
}

Tensor avg_pool2d(const Tensor& x, Size2 kernel, const AvgPoolOptions& options) {
  const Mode mode = options.count_include_pad ? Mode::average_with_padding : Mode::average_without_padding;
  return pool(x, {kernel, options.stride.value_or(kernel), options.padding}, mode, options.ceil_mode);
}

Tensor adaptive_max_pool2d(const Tensor& x, Size2 output_size) {
  return adaptive_pool("adaptive_max_pool2d", x, output_size, Mode::max);
}

Tensor adaptive_avg_pool2d(const Tensor& x, Size2 output_size) {
  return adaptive_pool("adaptive_avg_pool2d", x, output_size, Mode::average_with_padding);
}

}  // namespace reel
