#include <reel/core/pooling.h>
#include <reel/core/random.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include <algorithm>

#include "ops/images.h"
#include "ops/pooling.h"

namespace reel {
namespace {

using Mode = ops::Pooling::Mode;

/// The indices are undefined unless the mode has them.
Extremes pool(const Tensor& x, const ops::Pool& op, const Tensor& draws = {}) {
  const std::size_t rank = op.count.size();
  const std::array inputs{ops::as_separate_channels(x, rank), draws};
  Results results = apply(op, Inputs(inputs).first(draws.defined() ? 2 : 1));
  for (Tensor& result : results) result = ops::with_leading_dims_of(result, x, rank);
  return {results[0], results[1]};
}

/// A dilated window can step right over an image that is narrower than its gaps.
void require_no_empty_window(const char* op, const Shape& shape, const Window& window, const Extents& count) {
  for (std::size_t i = 0; i < window.rank; ++i) {
    const auto [kernel, stride, padding, dilation] = window.axes[i];
    const std::int64_t size = shape[shape.size() - window.rank + i];
    for (std::int64_t each = 0; size < dilation && each < count[i] && each * stride < padding; ++each) {
      const std::int64_t start = each * stride - padding;
      if (start + round_up(-start, dilation) < size) continue;
      fail("{}: with dilation {}, a window holds only padding and nothing of input {}", op,
           Dims(window.all(&Window::Axis::dilation)), shape);
    }
  }
}

Extremes max_pool(const char* op, std::size_t rank, const Tensor& x, const PerAxis& kernel,
                  const MaxPoolOptions& options, Mode mode) {
  ops::check_images(op, "input", x, rank);
  const Window window = pool_window(op, rank, kernel, options);
  const Extents count = window.count(op, x.shape(), options.ceil_mode);
  require_no_empty_window(op, x.shape(), window, count);
  return pool(x, {{window, mode}, count});
}

Tensor avg_pool(const char* op, std::size_t rank, const Tensor& x, const PerAxis& kernel,
                const AvgPoolOptions& options) {
  ops::check_images(op, "input", x, rank);
  const Window window = pool_window(op, rank, kernel, options);
  const ops::Pooling pooling{window,
                             options.count_include_pad ? Mode::average_with_padding : Mode::average_without_padding,
                             static_cast<std::int32_t>(options.divisor_override.value_or(0))};
  return pool(x, {pooling, window.count(op, x.shape(), options.ceil_mode)}).values;
}

Extremes adaptive_pool(const char* op, std::size_t rank, const Tensor& x, const PerAxis& output_size, Mode mode) {
  ops::check_images(op, "input", x, rank);
  const Extents count = checked_extents(op, "output_size", output_size, rank, 1);
  const Extents image = extents_of(x.shape(), rank);
  if (std::ranges::min(image) == 0) fail("{}: the images of input {} are empty", op, x.shape());
  // Bins of one size are ordinary windows, which cuDNN takes.
  const ops::Pooling unequal{.window = {.rank = static_cast<std::uint32_t>(rank)}, .mode = mode, .adaptive = 1};
  ops::Pooling equal{unequal.window, mode};
  for (std::size_t i = 0; i < rank; ++i) {
    check_shape(op, {image[i], count[i]});
    const auto bin = static_cast<std::int32_t>(image[i] / count[i]);
    if (bin * count[i] != image[i]) return pool(x, {unequal, count});
    equal.window.axes[i] = {.kernel = bin, .stride = bin};
  }
  return pool(x, {equal, count});
}

Tensor stochastic_pool(const char* op, std::size_t rank, const Tensor& x, const PerAxis& kernel,
                       const StochasticPoolOptions& options) {
  ops::check_images(op, "input", x, rank);
  const Window window = pool_window(op, rank, kernel, MaxPoolOptions{options.stride, options.padding});
  const Extents count = window.count(op, x.shape());
  const DType wide = widened(x.dtype());
  const auto not_negative = [](X a) { return where(a <= 0, 0, a); };
  const Tensor weights = map_to(options.training ? x.dtype() : wide, {"not_negative"}, not_negative, x);
  if (options.training) {
    const std::int64_t channels = x.numel() / numel(Shape(extents_of(x.shape(), rank)));
    const Tensor draws = rand({channels * numel(Shape(count))}, {.dtype = wide, .device = x.device()});
    return pool(weights, {{window, Mode::sample}, count}, draws).values;
  }
  const ops::Pool sum{{.window = window, .mode = Mode::average_with_padding, .divisor = 1}, count};
  const auto weighted_mean = [](X squares, X total) { return squares / where(total == 0, 1, total); };
  const Tensor squares = map({"square"}, [](X a) { return a * a; }, weights);
  return map_to(x.dtype(), {"weighted_mean"}, weighted_mean, pool(squares, sum).values, pool(weights, sum).values);
}

}  // namespace

#define REEL_DEFINE_FOR_RANK(rank)                                                                                 \
  Tensor max_pool##rank##d(const Tensor& x, const PerAxis& kernel, const MaxPoolOptions& options) {                \
    return max_pool(__func__, rank, x, kernel, options, Mode::max).values;                                         \
  }                                                                                                                \
  Extremes max_pool##rank##d_with_indices(const Tensor& x, const PerAxis& kernel, const MaxPoolOptions& options) { \
    return max_pool(__func__, rank, x, kernel, options, Mode::max_with_indices);                                   \
  }                                                                                                                \
  Tensor avg_pool##rank##d(const Tensor& x, const PerAxis& kernel, const AvgPoolOptions& options) {                \
    return avg_pool(__func__, rank, x, kernel, options);                                                           \
  }                                                                                                                \
  Tensor adaptive_avg_pool##rank##d(const Tensor& x, const PerAxis& output_size) {                                 \
    return adaptive_pool(__func__, rank, x, output_size, Mode::average_with_padding).values;                       \
  }                                                                                                                \
  Tensor adaptive_max_pool##rank##d(const Tensor& x, const PerAxis& output_size) {                                 \
    return adaptive_pool(__func__, rank, x, output_size, Mode::max).values;                                        \
  }                                                                                                                \
  Extremes adaptive_max_pool##rank##d_with_indices(const Tensor& x, const PerAxis& output_size) {                  \
    return adaptive_pool(__func__, rank, x, output_size, Mode::max_with_indices);                                  \
  }                                                                                                                \
  Tensor stochastic_pool##rank##d(const Tensor& x, const PerAxis& kernel, const StochasticPoolOptions& options) {  \
    return stochastic_pool(__func__, rank, x, kernel, options);                                                    \
  }

REEL_DEFINE_FOR_RANK(1)
REEL_DEFINE_FOR_RANK(2)
REEL_DEFINE_FOR_RANK(3)

}  // namespace reel
