#include "ops/norm.h"

#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/map.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

namespace reel::ops {
namespace {

/// Shapes a norm's operands to broadcast together as [samples, groups, channels of a group, pixels].
class Grouped {
 public:
  static constexpr int kSamples = 0, kChannels = 2, kPixels = 3;

  Grouped(const Norm& op, const Tensor& x) : extents_(x.spec()), op_(op) {}

  [[nodiscard]] Shape shape() const { return {extents_.samples, op_.groups, width(), extents_.pixels}; }
  [[nodiscard]] Tensor data(const Tensor& x) const { return x.reshape(shape()); }
  [[nodiscard]] Tensor parameter(const Tensor& x) const { return shaped(x, {op_.groups, width(), 1}); }
  [[nodiscard]] Tensor statistic(const Tensor& x) const {
    return shaped(x, {op_.spans_batch() ? 1 : extents_.samples, op_.groups, 1, 1});
  }

  [[nodiscard]] std::int64_t count() const { return op_.count(extents_); }
  /// Whether a statistic takes several elements of each channel.
  [[nodiscard]] bool repeats_channels() const { return op_.spans_batch() || extents_.pixels != 1; }
  [[nodiscard]] Axes within_channel() const { return op_.spans_batch() ? Axes{kSamples, kPixels} : Axes{kPixels}; }
  [[nodiscard]] Axes within_group() const {
    Axes axes = within_channel();
    axes.dims.push_back(kChannels);
    return axes;
  }

 private:
  static Tensor shaped(const Tensor& x, const Shape& shape) { return is_number(x) ? x : x.reshape(shape); }
  [[nodiscard]] std::int64_t width() const { return extents_.channels / std::max<std::int64_t>(op_.groups, 1); }

  NormExtents extents_;
  Norm op_;
};

Shape statistics_shape(const Norm& op, const Tensor& x) {
  return op.spans_batch() ? Shape{op.groups} : Shape{x.size(0), op.groups};
}

}  // namespace

NormExtents::NormExtents(const TensorSpec& x) : samples(x.shape[0]), channels(x.shape[1]) {
  for (std::size_t dim = 2; dim < x.shape.size(); ++dim) pixels *= x.shape[dim];
  planar = pixels > 1 && has_strides(x, dense_strides(x.shape));
}

std::int64_t Norm::count(const NormExtents& extents) const {
  return extents.pixels * (spans_batch() ? extents.samples : extents.channels / std::max<std::int64_t>(groups, 1));
}

const char* Norm::name() const {
  constexpr const char* kNames[] = {"layer_norm", "rms_norm", "group_norm", "instance_norm", "batch_norm"};
  return kNames[static_cast<std::size_t>(kind)];
}

ResultSpecs Norm::infer(Inputs inputs) const {
  const Tensor& x = inputs[0];
  const TensorSpec statistic = dense_spec(statistics_shape(*this, x), widened(x.dtype()), x.device());
  ResultSpecs specs{dense_like(x.spec()), statistic};
  if (is_centred()) specs.push_back(statistic);
  return specs;
}

Results Norm::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Grouped grouped(*this, inputs[0]);
  const Tensor x = grouped.data(inputs[0]);
  const auto [variance, mean] = [&]() -> VarMean {
    if (is_centred()) {
      return var_mean(x, grouped.within_group(), {.correction = 0, .keepdim = true, .dtype = widened(x.dtype())});
    }
    const Tensor squares = map_sum({"squares"}, [](X a) { return a * a; }, SumOver{grouped.within_group(), true}, x);
    return {squares / grouped.count(), number(0)};
  }();
  const Tensor inverse_deviation =
      map({"inverse_deviation"}, [](X a, X floor) { return rsqrt(a + floor); }, variance, static_cast<double>(eps));

  const auto math = [](X value, X centre, X inverse, X weight, X bias) {
    return (value - centre) * inverse * weight + bias;
  };
  const Tensor y = map_to(x.dtype(), {"normalized"}, math, x, mean, inverse_deviation, grouped.parameter(inputs[1]),
                          grouped.parameter(inputs[2]));
  const Shape statistics = statistics_shape(*this, x);
  Results results{y.reshape(inputs[0].shape()), inverse_deviation.reshape(statistics)};
  if (is_centred()) results.push_back(mean.reshape(statistics));
  return results;
}

Saved Norm::saves(Positions /*needed*/) const {
  Saved saved{.inputs = {0, 1}, .results = {1}};
  saved.results.add(2, is_centred());
  return saved;
}

void Norm::vjp(Backward& pass) const {
  const Tensor& x = pass.input(0);
  const Tensor& inverse_deviation = pass.result(1);
  const Tensor mean = is_centred() ? pass.result(2) : number(0);
  if (const Tensor& dy = pass.gradient(0); dy.defined()) {
    const Results gradients =
        apply(NormBackward{*this, pass.needs(1) || pass.needs(2) ? gradient_count() : 1},
              std::array{with_layout_of(dy, x.spec()), x, pass.input(1), inverse_deviation, mean});
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      if (pass.needs(i)) pass.give(i, gradients[i]);
    }
  }

  // The statistics have gradients of their own when a backward pass, which reads them, is itself differentiated.
  if (!pass.needs(0)) return;
  const Grouped grouped(*this, x);
  if (const Tensor& gradient = pass.gradient(1); gradient.defined()) {
    const Tensor slope = gradient * inverse_deviation * square(inverse_deviation) / -grouped.count();
    pass.give(0, ((grouped.data(x) - grouped.statistic(mean)) * grouped.statistic(slope)).reshape(x.shape()));
  }
  if (is_centred() && pass.gradient(2).defined()) {
    pass.give(0, grouped.statistic(pass.gradient(2) / grouped.count()).expand(grouped.shape()).reshape(x.shape()));
  }
}

const char* NormBackward::name() const {
  constexpr const char* kNames[] = {"layer_norm_backward", "rms_norm_backward", "group_norm_backward",
                                    "instance_norm_backward", "batch_norm_backward"};
  return kNames[static_cast<std::size_t>(forward.kind)];
}

ResultSpecs NormBackward::infer(Inputs inputs) const {
  const TensorSpec& x = inputs[1].spec();
  const DType parameter_type = is_number(inputs[2]) ? widened(x.dtype) : inputs[2].dtype();
  ResultSpecs specs{dense_like(x)};
  while (specs.size() < gradients) specs.push_back(dense_spec({x.shape[1]}, parameter_type, x.device));
  return specs;
}

// With n the normalized input and g = dy * weight, dx = (g - mean(g) - n * mean(g * n)) / deviation.
Results NormBackward::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Grouped grouped(forward, inputs[1]);
  const Tensor dy = grouped.data(inputs[0]);
  const Tensor x = grouped.data(inputs[1]);
  const Tensor weight = grouped.parameter(inputs[2]);
  const Tensor inverse_deviation = grouped.statistic(inputs[3]);
  const Tensor mean = grouped.statistic(inputs[4]);

  const auto sums_over = [&](const Axes& axes, const Operand& factor) {
    const auto math = [](X gradient, X scale, X value, X centre, X inverse) {
      return std::vector{gradient * scale * ((value - centre) * inverse), gradient * scale};
    };
    return map_sum({"norm_sums"}, math, SumOver{axes, true}, dy, factor, x, mean, inverse_deviation);
  };
  // Where the weight repeats, the one pass over the data that each channel needs also serves the groups.
  Results of_groups;
  Results of_channels;
  if (grouped.repeats_channels()) {
    const Results sums = sums_over(grouped.within_channel(), 1);
    const auto weighted = [](X a, X b, X scale) { return std::vector{a * scale, b * scale}; };
    of_groups = map_sum({"weighted_sums"}, weighted, SumOver{Grouped::kChannels, true}, sums[0], sums[1], weight);
    for (std::size_t i = 0; i + 1 < gradients; ++i) of_channels.push_back(sum(sums[i], Grouped::kSamples));
  } else {
    of_groups = sums_over(Grouped::kChannels, weight);
    if (gradients > 1) of_channels = sums_over(Grouped::kSamples, 1);
  }

  const auto math = [](X gradient, X scale, X value, X centre, X inverse, X slope, X level, X share) {
    return (gradient * scale - (level + (value - centre) * inverse * slope) * share) * inverse;
  };
  const Tensor dx =
      map_to(x.dtype(), {"norm_input_gradient"}, math, dy, weight, x, mean, inverse_deviation, of_groups[0],
             forward.is_centred() ? of_groups[1] : number(0), 1 / static_cast<double>(grouped.count()));
  Results results{dx.reshape(inputs[1].shape())};
  for (std::size_t i = 0; i + 1 < gradients; ++i) results.push_back(of_channels[i].flatten());
  return results;
}

}  // namespace reel::ops
