#include <reel/core/multinomial.h>
#include <reel/core/scan.h>
#include <reel/core/shape.h>
#include <reel/core/sort.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include <bit>
#include <cmath>

#include "ops/reduce.h"

namespace reel {
namespace {

constexpr const char* kBadWeights =
    "multinomial: a weight is negative, infinite or NaN, or a row has too few positive weights: it needs one, or "
    "without replacement one for each sample";

/// A race in which each category finishes after an exponential time, at the rate of its weight. The order of arrival
/// is that of drawing without replacement.
Tensor draw_distinct(const Tensor& weights, std::int64_t samples, Generator* generator) {
  const Tensor uniform = rand(weights.shape(), {widened(weights.dtype()), weights.device(), generator});
  // The roots keep the quotient in range, and turn a negative weight into a NaN, which then comes first.
  const auto speed = [](X u, X weight, X least) { return sqrt(weight) * rsqrt(-log1p(-maximum(u, least))); };
  const Tensor speeds =
      map({"multinomial_race"}, speed, uniform, weights, weights.dtype() == DType::f64 ? 0x1p-54 : 0x1p-25);
  const auto [best, winners] = samples == 1 ? max(speeds, -1, {.keepdim = true}) : topk(speeds, samples);
  check_all(best, [](X each) { return each > 0 && isfinite(each); }, kBadWeights);
  return winners;
}

/// Inverts the cumulative weights. They are summed as integers, since rounded sums need not be monotonic, and could
/// then give a category of weight zero a chance.
Tensor draw_independent(const Tensor& weights, std::int64_t samples, Generator* generator) {
  const std::int64_t categories = weights.size(-1);
  const auto unless_negative = [](X weight) { return where(weight < 0, NAN, weight); };
  const Tensor largest = ops::map_reduce(ops::Reducer::max, expr::formula({"multinomial_largest"}, unless_negative),
                                         {&weights, 1}, {.axes = -1, .keepdim = true})[0];
  const double unit = std::ldexp(1.0, 62 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(categories))));
  const auto ticks = [](X weight, X top, X scale) { return ceil(weight / top * scale); };
  const Tensor ends = cumsum(map_to(DType::i64, {"multinomial_ticks"}, ticks, weights, largest, unit), -1);

  Shape shape = weights.shape();
  shape.back() = samples;
  const Tensor uniform = rand(shape, {DType::f64, weights.device(), generator});
  const Tensor points = map_to(
      DType::i64, {"multinomial_points"}, [](X u, X total) { return u * total; }, uniform,
      ends.narrow(-1, categories - 1, 1));
  Tensor drawn = searchsorted(ends, points, {.right = true});
  // A bad row has no ticks at all, so its points fall past the end.
  check_range(drawn, categories, kBadWeights);
  return drawn;
}

}  // namespace

Tensor multinomial(const Tensor& weights, std::int64_t samples, const MultinomialOptions& options) {
  require_floating("multinomial", "the tensor of weights", weights);
  if (weights.dim() == 0 || weights.size(-1) == 0)
    fail("multinomial: the weights {} have no categories", weights.shape());
  if (samples < 1) fail("multinomial: the number of samples is {}, but must be positive", samples);
  if (!options.replacement && samples > weights.size(-1)) {
    fail("multinomial: {} samples without replacement are more than the {} categories", samples, weights.size(-1));
  }
  const auto draw = options.replacement && samples > 1 ? draw_independent : draw_distinct;
  return draw(detach(weights), samples, options.generator);
}

}  // namespace reel
