#include "ops/reduce.h"

#include <reel/core/autocast.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "ops/map.h"

// The reduction op. Its gradients are in reduce_gradient.cpp, and the public functions in reductions.cpp.
namespace reel {
namespace ops {
namespace {

/// The type in which the results of `formula` are reduced to `dtype`.
DType term_type(const expr::Formula& formula, Inputs inputs, DType dtype) {
  const DType both = promote(result_type(formula, inputs), dtype);
  return is_floating(both) ? widened(both) : both;
}

}  // namespace

const char* Reduce::name() const {
  constexpr const char* kNames[] = {"sum", "mean", "prod", "var", "norm", "amax", "amin", "argmax", "argmin"};
  return formula != nullptr ? formula->traits().name : kNames[static_cast<std::size_t>(reducer)];
}

Precision Reduce::precision() const { return formula != nullptr ? formula->traits().precision : Precision::keep; }

Shape Reduce::kept_shape(Shape shape) const {
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (reduces(dim)) shape[dim] = 1;
  }
  return shape;
}

std::int64_t Reduce::count(const Shape& shape) const {
  std::int64_t count = 1;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) count *= reduces(dim) ? shape[dim] : 1;
  return count;
}

std::int64_t Reduce::divisor(const Shape& shape) const { return std::max<std::int64_t>(count(shape) - correction, 0); }

ResultSpecs Reduce::infer(Inputs inputs) const {
  const Shape shape = broadcast_shape(name(), inputs);
  TensorSpec result = dense_spec(kept_shape(shape), dtype, device_of(inputs), inherited_order(inputs, shape));
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    if (!reduces(dim)) continue;
    if (shape[dim] == 0 && reducer >= Reducer::max) {
      fail("{}: dimension {} of {} is empty, so it has no extreme", name(), dim, shape);
    }
    if (keepdim) continue;
    result.shape.erase(dim);
    result.strides.erase(dim);
  }
  if (formula != nullptr) return ResultSpecs::filled(formula->result_lines().size(), result);
  if (reducer != Reducer::variance) return {result};
  return {result, {result.shape, result.strides, widened(dtype), result.device}};
}

Results Reduce::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Shape shape = broadcast_shape(name(), inputs);
  const TensorSpec spec =
      dense_spec(shape, term_type(*formula, inputs, dtype), device_of(inputs), inherited_order(inputs, shape));
  Results results;
  for (std::size_t i = 0; i < formula->result_lines().size(); ++i) results.push_back(new_tensor(spec));
  apply(Map::in_place_of(*formula), inputs, results);
  for (Tensor& terms : results) terms = call(Reduce{reducer, dims, keepdim, dtype}, terms);
  return results;
}

std::pair<DType, DType> working_types(const Instruction& instruction) {
  const Reduce& op = *instruction.op.as<Reduce>();
  if (op.formula == nullptr) {
    const DType both = promote(instruction.operands[0].dtype, op.dtype);
    const DType type = is_floating(both) ? widened(both) : DType::i64;
    return {type, type};
  }
  const DType terms = compute_type(*op.formula, instruction.inputs(), instruction.outputs());
  return {terms, is_floating(op.dtype) ? widened(promote(terms, op.dtype)) : DType::i64};
}

ReduceWalk::ReduceWalk(const Instruction& instruction) {
  const Reduce& op = *instruction.op.as<Reduce>();
  const std::span<const Access> inputs = instruction.inputs();
  Shape shape;
  for (const Access& input : inputs) shape = broadcast_shapes(shape, input.shape).value();
  leader = std::ranges::max_element(inputs, {}, distinct_elements) - inputs.begin();
  divisor = op.divisor(shape);

  std::vector<Strides> strides;
  for (const Access& input : inputs) strides.push_back(broadcast_strides(input, shape));
  Strides result_strides = instruction.outputs()[0].strides;
  Shape reduced_shape = shape;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (!op.reduces(dim)) reduced_shape[dim] = 1;
    if (op.reduces(dim) && !op.keepdim) result_strides.insert(dim, 0);
  }
  reduced = Walk::over(reduced_shape, strides, op.finds_position() ? std::nullopt : std::optional(leader));
  strides.push_back(result_strides);
  kept = Walk::over(op.kept_shape(shape), strides, leader);
}

std::uint8_t checked_dims(const char* op, const Shape& shape, const Axes& axes) {
  unsigned dims = axes.dims.empty() ? 0xFF : 0;
  for (const std::int64_t axis : axes.dims) {
    const std::size_t dim = wrap_dim(op, axis, shape);
    if (((dims >> dim) & 1U) != 0) fail("{}: dimension {} appears twice in {}", op, dim, axes.dims);
    dims |= 1U << dim;
  }
  return dims;
}

Results map_reduce(Reducer reducer, const expr::Formula& formula, Inputs inputs, const SumOver& over) {
  const char* name = formula.traits().name;
  const DType terms = result_type(formula, inputs);
  Reduce op{reducer, checked_dims(name, broadcast_shape(name, inputs), over.axes), over.keepdim,
            over.dtype.value_or(is_floating(terms) ? widened(terms) : DType::i64)};
  if (reducer != Reducer::sum && is_floating(op.dtype) && OpObserver::any_tracks(inputs)) {
    return apply(op, std::array{map(formula, inputs)});
  }
  op.formula = &formula;
  for (std::size_t i = 0; i < inputs.size(); ++i) op.numbers.add(i, is_number(inputs[i]));
  return apply(op, inputs);
}

SumOver undoing_broadcast(const Shape& shape, const Shape& broadcast, std::optional<DType> dtype) {
  Axes axes;
  const std::size_t added = broadcast.size() - shape.size();
  for (std::size_t dim = 0; dim < broadcast.size(); ++dim) {
    if (dim < added || shape[dim - added] != broadcast[dim]) axes.dims.push_back(static_cast<std::int64_t>(dim));
  }
  return {axes, axes.dims.size() > added, dtype};
}

DType summed_type(DType dtype) {
  if (!is_floating(dtype)) return DType::i64;
  return Autocast::current() != DType::f32 ? widened(dtype) : dtype;
}

}  // namespace ops

Results map_sum(const expr::Formula& formula, Inputs inputs, const SumOver& over) {
  return ops::map_reduce(ops::Reducer::sum, formula, inputs, over);
}

}  // namespace reel
