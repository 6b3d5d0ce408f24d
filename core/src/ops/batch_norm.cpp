#include "ops/batch_norm.h"

#include <reel/core/batch_norm.h>
#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/untaped.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

namespace reel {
namespace ops {
namespace {

/// `values` [C], shaped to broadcast over the channels of a tensor of `rank`.
Tensor per_channel(const Tensor& values, int rank) {
  Shape shape = Shape::filled(rank - 1, 1);
  shape[0] = values.size(0);
  return values.reshape(shape);
}

Axes all_but_channels(int rank) {
  Axes axes = 0;
  for (int dim = 2; dim < rank; ++dim) axes.dims.push_back(dim);
  return axes;
}

Tensor channel_sums(const Tensor& x) { return sum(x, all_but_channels(x.dim()), {.dtype = widened(x.dtype())}); }

Tensor normalize(const Tensor& x, const Tensor& mean, const Tensor& scale, const Tensor& bias) {
  const auto math = [](X value, X centre, X factor, X shift) { return (value - centre) * factor + shift; };
  return map_to(x.dtype(), {"normalize"}, math, x, per_channel(mean, x.dim()), per_channel(scale, x.dim()),
                per_channel(bias, x.dim()));
}

/// For each channel, the sum of dy times the distance of x from `mean`.
Tensor correlation(const Tensor& dy, const Tensor& x, const Tensor& mean) {
  const auto math = [](X gradient, X value, X centre) { return gradient * (value - centre); };
  return channel_sums(map_to(mean.dtype(), {"centred_product"}, math, dy, x, per_channel(mean, x.dim())));
}

std::int64_t values_per_channel(const Tensor& x) { return x.size(1) == 0 ? 0 : x.numel() / x.size(1); }

}  // namespace

ResultSpecs BatchNorm::infer(Inputs inputs) {
  const TensorSpec& x = inputs[0].spec();
  const TensorSpec channels = dense_spec({x.shape[1]}, widened(x.dtype), x.device);
  return {BatchNormInference::infer(inputs)[0], channels, channels};
}

Results BatchNorm::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor& x = inputs[0];
  const Tensor centre = mean(x, all_but_channels(x.dim()), {.dtype = widened(x.dtype())});
  const Tensor squares = map_to(
      centre.dtype(), {"squared_distance"}, [](X a, X b) { return (a - b) * (a - b); }, x,
      per_channel(centre, x.dim()));
  const Tensor inverse_deviation = rsqrt(mean(squares, all_but_channels(x.dim())) + static_cast<double>(eps));
  return {normalize(x, centre, inputs[1] * inverse_deviation, inputs[2]), centre, inverse_deviation};
}

void BatchNorm::vjp(Backward& pass) const {
  const Tensor& x = pass.input(0);
  const Tensor& mean = pass.result(1);
  const Tensor& inverse_deviation = pass.result(2);
  if (const Tensor& dy = pass.gradient(0); dy.defined()) {
    const Results gradients =
        apply(BatchNormBackward{eps}, std::array{dy.channels_last(), x, pass.input(1), mean, inverse_deviation});
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      if (pass.needs(i)) pass.give(i, gradients[i]);
    }
  }
  // The statistics have gradients of their own when a backward pass, which reads them, is itself differentiated.
  if (!pass.needs(0)) return;
  const std::int64_t count = values_per_channel(x);
  if (const Tensor& gradient = pass.gradient(1); gradient.defined()) {
    pass.give(0, per_channel(gradient / count, x.dim()).expand(x.shape()));
  }
  if (const Tensor& gradient = pass.gradient(2); gradient.defined()) {
    const Tensor slope = gradient * inverse_deviation * square(inverse_deviation) / -count;
    pass.give(0, (x - per_channel(mean, x.dim())) * per_channel(slope, x.dim()));
  }
}

Results BatchNormBackward::decompose(Inputs inputs, Inputs /*targets*/) {
  const Tensor& dy = inputs[0];
  const Tensor& x = inputs[1];
  const Tensor& mean = inputs[3];
  const Tensor& inverse_deviation = inputs[4];
  const std::int64_t count = values_per_channel(x);
  const Tensor dbias = channel_sums(dy);
  const Tensor dweight = correlation(dy, x, mean) * inverse_deviation;

  const auto math = [](X gradient, X value, X centre, X level, X slope, X scale) {
    return (gradient - level - (value - centre) * slope) * scale;
  };
  const auto channels = [&](const Tensor& values) { return per_channel(values, x.dim()); };
  const Tensor dx =
      map_to(x.dtype(), {"batch_norm_input_gradient"}, math, dy, x, channels(mean), channels(dbias / count),
             channels(dweight * inverse_deviation / count), channels(inputs[2] * inverse_deviation));
  return {dx, dweight, dbias};
}

ResultSpecs BatchNormInference::infer(Inputs inputs) {
  const TensorSpec& x = inputs[0].spec();
  return {dense_spec(x.shape, x.dtype, x.device, DimOrder::channels_last(x.shape.size()))};
}

Results BatchNormInference::decompose(Inputs inputs, Inputs /*targets*/) const {
  return {normalize(inputs[0], inputs[3], inputs[1] * rsqrt(inputs[4] + static_cast<double>(eps)), inputs[2])};
}

Saved BatchNormInference::saves(Positions needed) {
  Saved saved{.inputs = {1, 3, 4}};
  saved.inputs.add(0, needed.has(1) || needed.has(4));
  return saved;
}

// cuDNN's backward has only the training formula, in which the statistics depend on x.
void BatchNormInference::vjp(Backward& pass) const {
  const Tensor& dy = pass.gradient(0);
  const Tensor inverse_deviation = rsqrt(pass.input(4) + static_cast<double>(eps));
  const Tensor scale = pass.input(1) * inverse_deviation;
  if (pass.needs(0)) {
    pass.give(0, map_to(dy.dtype(), {"scale"}, [](X a, X b) { return a * b; }, dy, per_channel(scale, dy.dim())));
  }
  if (pass.needs(1) || pass.needs(4)) {
    const Tensor dweight = correlation(dy, pass.input(0), pass.input(3)) * inverse_deviation;
    if (pass.needs(1)) pass.give(1, dweight);
    if (pass.needs(4)) pass.give(4, dweight * scale * inverse_deviation * -0.5);
  }
  if (pass.needs(2)) pass.give(2, channel_sums(dy));
  if (pass.needs(3)) pass.give(3, -channel_sums(dy) * scale);
}

}  // namespace ops

namespace {

void check_channel_tensor(const char* name, const Tensor& values, const Tensor& x) {
  if (!values.defined()) return;
  if (values.shape() != Shape{x.size(1)}) {
    fail("batch_norm: input {} has {} channels, but {} is {}", x.shape(), x.size(1), name, values.shape());
  }
  if (widened(values.dtype()) != widened(x.dtype())) {
    fail("batch_norm: input {} is {}, but {} is {}", x.shape(), x.dtype(), name, values.dtype());
  }
  if (values.device() != x.device()) {
    fail("batch_norm: input {} is on {}, but {} is on {}", x.shape(), x.device(), name, values.device());
  }
}

// Not left to cuDNN, which would also store statistics that overflowed, and fix the momentum in a captured graph.
void update_running_statistics(const Results& batch, const Tensor& running_mean, const Tensor& running_var,
                               std::int64_t count, const BatchNormOptions& options) {
  const auto math = [](X momentum, X eps, X unbias, X mean, X inverse_deviation, X old_mean, X old_variance) {
    const expr::Expr variance = maximum(1 / (inverse_deviation * inverse_deviation) - eps, 0) * unbias;
    const expr::Expr finite = isfinite(mean) && isfinite(variance);
    return std::vector{where(finite, (1 - momentum) * old_mean + momentum * mean, old_mean),
                       where(finite, (1 - momentum) * old_variance + momentum * variance, old_variance)};
  };
  const Untaped untaped;
  const std::array shared{number(options.momentum), number(options.eps),
                          number(static_cast<double>(count) / static_cast<double>(count - 1))};
  const std::array targets{running_mean.contiguous(), running_var.contiguous()};
  for_each(expr::formula({"batch_norm_statistics"}, math),
           {.shared = shared, .sources = Inputs(batch).subspan(1), .targets = targets});
  if (!running_mean.is_contiguous()) running_mean.copy_(targets[0]);
  if (!running_var.is_contiguous()) running_var.copy_(targets[1]);
}

}  // namespace

Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var, const Tensor& weight,
                  const Tensor& bias, const BatchNormOptions& options) {
  require_floating("batch_norm", "input", x);
  if (x.dim() < 2) fail("batch_norm: input {} must be [N, C, ...]", x.shape());
  check_channel_tensor("weight", weight, x);
  check_channel_tensor("bias", bias, x);
  check_channel_tensor("running_mean", running_mean, x);
  check_channel_tensor("running_var", running_var, x);
  if (!(options.eps >= 0)) fail("batch_norm: eps is {}, but must not be negative", options.eps);
  if (!(options.momentum >= 0 && options.momentum <= 1)) {
    fail("batch_norm: momentum is {}, but must be from 0 to 1", options.momentum);
  }
  if (running_mean.defined() != running_var.defined() || (!options.training && !running_mean.defined())) {
    fail("batch_norm: running_mean and running_var go together, and evaluation needs them");
  }
  const std::int64_t count = ops::values_per_channel(x);
  if (options.training && count == 1) {
    fail("batch_norm: input {} has one value per channel, but training needs more", x.shape());
  }

  const TensorOptions wide{.dtype = widened(x.dtype()), .device = x.device()};
  const auto prepared = [&](const Tensor& values, double absent) {
    return values.defined() ? values.to(widened(x.dtype())).contiguous() : full({x.size(1)}, absent, wide);
  };
  const std::array inputs{x.channels_last(), prepared(weight, 1), prepared(bias, 0)};
  if (!options.training || count == 0) {
    return call(ops::BatchNormInference{options.eps}, inputs[0], inputs[1], inputs[2], prepared(running_mean, 0),
                prepared(running_var, 1));
  }
  const Results results = apply(ops::BatchNorm{options.eps}, inputs);
  if (running_mean.defined()) update_running_statistics(results, running_mean, running_var, count, options);
  return results[0];
}

}  // namespace reel
