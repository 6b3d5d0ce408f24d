#include "ops/map.h"

#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "ops/reduce.h"

namespace reel {
namespace ops {
namespace {

using expr::Typing;

int category(DType dtype) { return is_floating(dtype) ? 2 : static_cast<int>(dtype != DType::boolean); }

/// Whether writing `target` could change an element of `source` before it is read.
bool interferes(const TensorImpl& source, const TensorImpl& target) {
  if (source.storage != target.storage) return false;
  const bool same_elements = source.offset == target.offset && source.spec.shape == target.spec.shape &&
                             has_strides(source.spec, target.spec.strides);
  return !same_elements && source.offset < target.offset + span_bytes(target.spec) &&
         target.offset < source.offset + span_bytes(source.spec);
}

void check_target(const expr::Formula& formula, Inputs inputs, const Tensor& target) {
  const char* op = formula.traits().name;
  if (is_broadcast(target.spec())) {
    fail("{}_: the target {} is expanded, so its elements share memory: clone it first", op, target.shape());
  }
  for (const Tensor& input : inputs) {
    if (broadcast_shapes(target.shape(), input.shape()) != target.shape()) {
      fail("{}_: shape {} does not broadcast to the target's {}", op, input.shape(), target.shape());
    }
  }
  // A copy converts on purpose; arithmetic must not drop a fraction quietly.
  const bool is_copy = formula.lines().size() == formula.arity();
  const DType result = result_type(formula, inputs);
  if (!is_copy && category(result) > category(target.dtype())) {
    fail("{}_: the result is {}, which the {} target {} cannot hold", op, result, target.dtype(), target.shape());
  }
}

}  // namespace

DType result_type(const expr::Formula& formula, Inputs inputs) {
  if (formula.traits().typing == Typing::predicate) return DType::boolean;
  const DType promoted = promoted_type(inputs);
  return formula.traits().typing == Typing::floating && !is_floating(promoted) ? DType::f32 : promoted;
}

Shape broadcast_shape(const char* op, Inputs inputs) {
  Shape shape = inputs[0].shape();
  for (const Tensor& input : inputs.subspan(1)) {
    if (input.shape().empty() || input.shape() == shape) continue;
    const std::optional<Shape> both = broadcast_shapes(shape, input.shape());
    if (!both) fail("{}: shapes {} and {} do not broadcast together", op, shape, input.shape());
    shape = *both;
  }
  return shape;
}

DimOrder inherited_order(Inputs inputs, const Shape& shape) {
  for (const Tensor& input : inputs) {
    if (input.shape() == shape && !is_broadcast(input.spec())) return DimOrder::of(input.spec());
  }
  return DimOrder::row_major();
}

Device device_of(Inputs inputs) {
  const auto tensor = std::ranges::find_if_not(inputs, is_number);
  return tensor != inputs.end() ? tensor->device() : default_device();
}

DType promoted_type(Inputs operands) {
  // Tensors with dimensions, then those without, then numbers: a later rank counts only if of a higher category.
  std::array<std::optional<DType>, 3> ranks;
  for (const Tensor& operand : operands) {
    const bool number = is_number(operand);
    const DType dtype = number && operand.dtype() == DType::f64 ? DType::f32 : operand.dtype();
    std::optional<DType>& rank = ranks[number ? 2 : static_cast<int>(operand.shape().empty())];
    rank = promote(rank.value_or(dtype), dtype);
  }
  DType result = DType::boolean;
  for (const std::optional<DType>& rank : ranks) {
    if (rank && category(*rank) > category(result)) result = *rank;
  }
  return result;
}

DType compute_type(const expr::Formula& formula, std::span<const Access> inputs, std::span<const Access> outputs) {
  const bool only_numbers = std::ranges::all_of(inputs, &Access::is_number);
  bool floating = formula.traits().typing == Typing::floating;
  bool wide = std::ranges::count(outputs, DType::f64, &Access::dtype) > 0;
  for (const Access& input : inputs) {
    floating |= is_floating(input.dtype);
    wide |= input.dtype == DType::f64 && (only_numbers || !input.is_number);
  }
  if (!floating) return DType::i64;
  return wide ? DType::f64 : DType::f32;
}

ResultSpecs Map::infer(Inputs inputs) const {
  if (in_place) return {};
  const Shape shape = broadcast_shape(name(), inputs);
  return {dense_spec(shape, has_dtype ? dtype : result_type(*formula, inputs), device_of(inputs),
                     has_order ? order : inherited_order(inputs, shape))};
}

Saved Map::saves(Positions needed) const {
  Saved saved;
  for (std::size_t i = 0; i < formula->arity(); ++i) {
    if (!needed.has(i)) continue;
    const expr::Derivative& derivative = formula->derivative(i);
    for (const std::size_t variable : derivative.variables) saved.inputs.add(variable);
    saved.results.add(0, derivative.takes_result);
  }
  return saved;
}

void Map::vjp(Backward& pass) const {
  const Tensor& gradient = pass.gradient(0);
  VendorActivation backward;
  if (activation.kind != VendorActivation::Kind::none && activation.pass == VendorActivation::Pass::forward) {
    backward = {activation.kind, VendorActivation::Pass::backward, activation.coefficient};
  }
  for (std::size_t i = 0; i < formula->arity(); ++i) {
    if (pass.needs(i)) give_derivative(pass, i, formula->derivative(i), {&gradient, 1}, gradient.shape(), backward);
  }
}

void give_derivative(Backward& pass, std::size_t input, const expr::Derivative& derivative, Inputs gradients,
                     const Shape& shape, const VendorActivation& activation) {
  if (derivative.formula == nullptr) {
    pass.give(input, gradients[0]);
    return;
  }
  std::vector<Tensor> inputs;
  inputs.reserve(derivative.formula->arity());
  for (const std::size_t variable : derivative.variables) inputs.push_back(pass.input(variable));
  if (derivative.takes_result) inputs.push_back(pass.result(0));
  inputs.insert(inputs.end(), gradients.begin(), gradients.end());

  const TensorSpec& spec = pass.input_spec(input);
  // A gradient ends up in the layout of its tensor, so it may as well start in it.
  const auto order = spec.shape == shape && !is_broadcast(spec) ? std::optional(DimOrder::of(spec)) : std::nullopt;
  const Tensor share = numel(spec.shape) == numel(shape)
                           ? map(*derivative.formula, inputs, {spec.dtype, order, activation})
                           : map_sum(*derivative.formula, inputs, undoing_broadcast(spec.shape, shape, spec.dtype))[0];
  pass.give(input, share.shape() == spec.shape ? share : share.reshape(spec.shape));
}

}  // namespace ops

Tensor map(const expr::Formula& formula, Inputs inputs, const MapOptions& options) {
  const ops::Map op{.formula = &formula,
                    .order = options.order.value_or(DimOrder::row_major()),
                    .dtype = options.dtype.value_or(DType::f32),
                    .has_order = options.order.has_value(),
                    .has_dtype = options.dtype.has_value(),
                    .in_place = false,
                    .activation = options.activation};
  return std::move(apply(op, inputs)[0]);
}

void map_into(const expr::Formula& formula, Inputs inputs, Inputs targets) {
  std::vector<Tensor> sources(inputs.begin(), inputs.end());
  for (const Tensor& target : targets) {
    ops::check_target(formula, inputs, target);
    for (Tensor& source : sources) {
      if (ops::interferes(*source.impl(), *target.impl())) source = source.clone();
    }
  }
  apply(ops::Map::in_place_of(formula), sources, targets);
}

}  // namespace reel
