#include <reel/core/pointwise.h>
#include <reel/internal/map.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/tensor_impl.h>

#include "ops/norm.h"

namespace reel::ops {
namespace {

constexpr std::size_t kX = 0, kWeight = 1, kBias = 2, kMean = 3, kVariance = 4;

/// `values` [C], shaped to broadcast over the channels of `x`. A number does so already.
Tensor per_channel(const Tensor& values, const Tensor& x) {
  if (is_number(values)) return values;
  Shape shape = Shape::filled(x.dim() - 1, 1);
  shape[0] = values.size(0);
  return values.reshape(shape);
}

/// `factor` over the deviation, in at least f32.
Tensor over_deviation(const Operand& factor, const Tensor& variance, double eps) {
  const auto math = [](X a, X squared, X floor) { return a * rsqrt(squared + floor); };
  return map_to(widened(variance.dtype()), {"over_deviation"}, math, factor, variance, eps);
}

}  // namespace

ResultSpecs BatchNormInference::infer(Inputs inputs) { return {dense_like(inputs[kX].spec())}; }

Results BatchNormInference::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor& x = inputs[kX];
  const Tensor scale = over_deviation(inputs[kWeight], inputs[kVariance], eps);
  const auto math = [](X value, X centre, X factor, X shift) { return (value - centre) * factor + shift; };
  return {map_to(x.dtype(), {"rescaled"}, math, x, per_channel(inputs[kMean], x), per_channel(scale, x),
                 per_channel(inputs[kBias], x))};
}

Saved BatchNormInference::saves(Positions needed) {
  Saved saved{.inputs = {kWeight, kMean, kVariance}};
  saved.inputs.add(kX, needed.has(kWeight) || needed.has(kVariance));
  return saved;
}

// cuDNN's backward has only the training formula, in which the statistics depend on x.
void BatchNormInference::vjp(Backward& pass) const {
  const Tensor& dy = pass.gradient(0);
  const Tensor& variance = pass.input(kVariance);
  const Tensor scale = over_deviation(pass.input(kWeight), variance, eps);
  if (pass.needs(kX)) {
    pass.give(kX, map_to(dy.dtype(), {"scale"}, [](X a, X b) { return a * b; }, dy, per_channel(scale, dy)));
  }
  const bool needs_x = pass.needs(kWeight) || pass.needs(kVariance);
  if (!needs_x && !pass.needs(kBias) && !pass.needs(kMean)) return;

  SumOver channels{0};
  for (int dim = 2; dim < dy.dim(); ++dim) channels.axes.dims.push_back(dim);
  const auto math = [](X gradient, X value, X centre) { return std::vector{gradient, gradient * (value - centre)}; };
  const Results sums = map_sum({"centred_sums"}, math, channels, dy, needs_x ? pass.input(kX) : number(0),
                               per_channel(pass.input(kMean), dy));
  if (pass.needs(kWeight)) pass.give(kWeight, over_deviation(sums[1], variance, eps));
  if (pass.needs(kBias)) pass.give(kBias, sums[0]);
  if (pass.needs(kMean)) pass.give(kMean, -sums[0] * scale);
  if (pass.needs(kVariance)) pass.give(kVariance, sums[1] * scale * square(over_deviation(1, variance, eps)) * -0.5);
}

}  // namespace reel::ops
