#include "ops/reduce.h"

#include <reel/core/autocast.h>
#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

namespace reel {
namespace ops {

const char* Reduce::name() const {
  constexpr const char* kNames[] = {"sum", "mean", "amax", "amin", "argmax", "argmin"};
  return kNames[static_cast<std::size_t>(reducer)];
}

Shape Reduce::kept_shape(Shape shape) const {
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (reduces(dim)) shape[dim] = 1;
  }
  return shape;
}

ResultSpecs Reduce::infer(Inputs inputs) const {
  const TensorSpec& x = inputs[0].spec();
  TensorSpec result = dense_spec(kept_shape(x.shape), dtype, x.device, DimOrder::of(x));
  for (std::size_t dim = x.shape.size(); dim-- > 0;) {
    if (!reduces(dim)) continue;
    if (x.shape[dim] == 0 && reducer >= Reducer::max) {
      fail("{}: dimension {} of {} is empty, so it has no extreme", name(), dim, x.shape);
    }
    if (keepdim) continue;
    result.shape.erase(dim);
    result.strides.erase(dim);
  }
  return {result};
}

Saved Reduce::saves(Positions /*needed*/) const { return reducer <= Reducer::mean ? Saved{} : Saved{{0}, {0}}; }

void Reduce::vjp(Backward& pass) const {
  const TensorSpec& x = pass.input_spec(0);
  const Shape kept = kept_shape(x.shape);
  Tensor gradient = pass.gradient(0).reshape(kept);
  if (reducer <= Reducer::mean) {
    if (reducer == Reducer::mean) {
      gradient = gradient / (static_cast<double>(numel(x.shape)) / static_cast<double>(numel(kept)));
    }
    pass.give(0, gradient.to(x.dtype).expand(x.shape));
    return;
  }
  const Tensor wins = pass.input(0) == pass.result(0).reshape(kept);
  const Tensor winners = call(Reduce{Reducer::sum, dims, true, DType::i64}, wins);
  pass.give(0, gradient / winners * wins);
}

ReduceWalk::ReduceWalk(const Instruction& instruction) {
  const Reduce& op = *instruction.op.as<Reduce>();
  const Access& x = instruction.operands[0];
  Strides result_strides = instruction.operands[1].strides;
  Shape reduced_shape = x.shape;
  for (std::size_t dim = 0; dim < x.shape.size(); ++dim) {
    if (!op.reduces(dim)) reduced_shape[dim] = 1;
    if (op.reduces(dim) && !op.keepdim) result_strides.insert(dim, 0);
  }
  kept = Walk::over(op.kept_shape(x.shape), std::array{x.strides, result_strides}, 0);
  reduced = Walk::over(reduced_shape, {&x.strides, 1}, op.finds_position() ? std::nullopt : std::optional(0));
}

std::uint8_t checked_dims(const char* op, const Tensor& x, const Axes& axes) {
  unsigned dims = axes.dims.empty() ? 0xFF : 0;
  for (const std::int64_t axis : axes.dims) {
    const std::size_t dim = wrap_dim(op, axis, x.shape());
    if (((dims >> dim) & 1U) != 0) fail("{}: dimension {} appears twice in {}", op, dim, axes.dims);
    dims |= 1U << dim;
  }
  return dims;
}

}  // namespace ops

namespace {

using ops::checked_dims;
using ops::Reducer;

Tensor reduce(Reducer reducer, const Tensor& x, const Axes& axes, bool keepdim, DType dtype) {
  ops::Reduce op{reducer, 0, keepdim, dtype};
  op.dims = checked_dims(op.name(), x, axes);
  return call(op, x);
}

/// Reducing straight into f32 spares autocast a pass over the input.
DType summed_type(DType dtype) {
  if (!is_floating(dtype)) return DType::i64;
  return Autocast::current() != DType::f32 ? widened(dtype) : dtype;
}

Extremes extremes(const char* op, Reducer reducer, const Tensor& x, int dim, bool keepdim) {
  checked_dims(op, x, dim);
  const Tensor indices = reduce(reducer, x, dim, true, DType::i64);
  if (x.dim() == 0) return {x.clone(), indices};
  const Tensor values = gather(x, dim, indices);
  return keepdim ? Extremes{values, indices} : Extremes{values.squeeze(dim), indices.squeeze(dim)};
}

Tensor as_bool(const Tensor& x) { return x.dtype() == DType::boolean ? x : x != 0; }

}  // namespace

Tensor sum(const Tensor& x, const Axes& axes, const SumOptions& options) {
  const DType dtype = options.dtype.value_or(summed_type(x.dtype()));
  // Fractions are dropped term by term, as converting first would.
  return reduce(Reducer::sum, is_floating(x.dtype()) && !is_floating(dtype) ? x.to(dtype) : x, axes, options.keepdim,
                dtype);
}

Tensor mean(const Tensor& x, const Axes& axes, const SumOptions& options) {
  const DType dtype = options.dtype.value_or(x.dtype());
  if (!is_floating(dtype)) {
    fail("mean: the result for {} would be {}, but a floating type is needed: convert the input, or pass .dtype",
         x.shape(), dtype);
  }
  return reduce(Reducer::mean, x, axes, options.keepdim, dtype);
}

Tensor var(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  require_floating("var", "the input", x);
  checked_dims("var", x, axes);
  const DType wide = widened(x.dtype());
  const Tensor centre = mean(x, axes, {.keepdim = true, .dtype = wide});
  const Tensor squares = map_to(wide, {"squared_distance"}, [](X a, X b) { return (a - b) * (a - b); }, x, centre);
  const std::int64_t count = x.numel() / std::max<std::int64_t>(centre.numel(), 1);
  const Tensor total = sum(squares, axes, {.keepdim = options.keepdim});
  return (total / std::max<std::int64_t>(count - options.correction, 0)).to(x.dtype());
}

Tensor amax(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce(Reducer::max, x, axes, options.keepdim, x.dtype());
}

Tensor amin(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce(Reducer::min, x, axes, options.keepdim, x.dtype());
}

Tensor argmax(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce(Reducer::argmax, x, axes, options.keepdim, DType::i64);
}

Tensor argmin(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce(Reducer::argmin, x, axes, options.keepdim, DType::i64);
}

Extremes max(const Tensor& x, int dim, const ReduceOptions& options) {
  return extremes("max", Reducer::argmax, x, dim, options.keepdim);
}

Extremes min(const Tensor& x, int dim, const ReduceOptions& options) {
  return extremes("min", Reducer::argmin, x, dim, options.keepdim);
}

Tensor logsumexp(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  checked_dims("logsumexp", x, axes);
  if (!is_floating(x.dtype())) return logsumexp(x.to(DType::f32), axes, options);
  if (x.numel() == 0) return log(sum(x, axes, {.keepdim = options.keepdim}));
  const Tensor shift =
      map({"finite_or_zero"}, [](X a) { return where(isfinite(a), a, 0); }, amax(detach(x), axes, {.keepdim = true}));
  const Tensor terms = map_to(widened(x.dtype()), {"shifted_exp"}, [](X a, X b) { return exp(a - b); }, x, shift);
  const Tensor total = sum(terms, axes, {.keepdim = options.keepdim});
  return map_to(
      summed_type(x.dtype()), {"shifted_log"}, [](X a, X b) { return log(a) + b; }, total,
      shift.reshape(total.shape()));
}

Tensor any(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  checked_dims("any", x, axes);
  return reduce(Reducer::sum, as_bool(x), axes, options.keepdim, DType::boolean);
}

Tensor all(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  checked_dims("all", x, axes);
  return logical_not(any(logical_not(x), axes, options));
}

Tensor sum_to_size(const Tensor& x, const Shape& shape, std::optional<DType> dtype) {
  if (x.shape() == shape) return x.to(dtype.value_or(x.dtype()));
  if (broadcast_shapes(shape, x.shape()) != x.shape()) {
    fail("sum_to_size: shape {} does not broadcast to the input's {}", shape, x.shape());
  }
  Axes axes;
  const std::size_t added = x.shape().size() - shape.size();
  for (std::size_t dim = 0; dim < x.shape().size(); ++dim) {
    if (dim < added || shape[dim - added] != x.shape()[dim]) axes.dims.push_back(static_cast<std::int64_t>(dim));
  }
  const Tensor total = sum(x, axes, {.keepdim = axes.dims.size() > added, .dtype = dtype});
  return total.reshape(shape);
}

}  // namespace reel
