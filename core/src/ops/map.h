#pragma once

#include <reel/internal/map.h>

#include "runtime/instruction.h"

namespace reel::ops {

/// A formula over broadcast inputs. It has one result, or, in place, writes each of the formula's to a target.
struct Map {
  const expr::Formula* formula;
  DimOrder order;
  DType dtype;
  bool has_order;
  bool has_dtype;
  bool in_place;
  VendorActivation activation{};

  static Map in_place_of(const expr::Formula& formula) {
    return {&formula, DimOrder::row_major(), DType::f32, false, false, true};
  }

  [[nodiscard]] const char* name() const { return formula->traits().name; }
  [[nodiscard]] Precision precision() const { return formula->traits().precision; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
};

/// See `Rows`. The inputs are the shared values and the rows' sources; the targets are the rows' and then the flag.
struct ForEach {
  const expr::Formula* formula;
  std::uint16_t shared;
  std::uint16_t sources_per_row;
  std::uint16_t targets_per_row;
  bool has_flag;
  bool updates_state;

  [[nodiscard]] const char* name() const { return formula->traits().name; }
  [[nodiscard]] static ResultSpecs infer(Inputs /*inputs*/) { return {}; }
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;

  /// The formula's variables for one row, out of the op's inputs and targets or whatever stands for them.
  template <class T>
  [[nodiscard]] std::vector<T> variables_of_row(std::size_t row, std::span<const T> inputs,
                                                std::span<const T> targets) const {
    std::vector<T> variables(inputs.begin(), inputs.begin() + shared);
    for (const T& source : inputs.subspan(shared + row * sources_per_row, sources_per_row)) variables.push_back(source);
    for (const T& target : targets.subspan(row * targets_per_row, targets_per_row)) variables.push_back(target);
    return variables;
  }
  [[nodiscard]] std::size_t row_count(std::size_t inputs, std::size_t targets) const {
    return (inputs - shared + targets - (has_flag ? 1 : 0)) / (sources_per_row + targets_per_row);
  }
};

/// The type that PyTorch gives to arithmetic on `operands`.
DType promoted_type(Inputs operands);

/// The type of a formula's result.
DType result_type(const expr::Formula& formula, Inputs inputs);

/// The shape that `inputs` broadcast to. Throws if there is none.
Shape broadcast_shape(const char* op, Inputs inputs);

/// The order of a pointwise result of `shape`: that of the first input that has all of its elements.
DimOrder inherited_order(Inputs inputs, const Shape& shape);

/// The device of the first input that is not a number.
Device device_of(Inputs inputs);

/// Gives `input` of a formula its share of `gradients`, one for each result. The results have `shape`.
void give_derivative(Backward& pass, std::size_t input, const expr::Derivative& derivative, Inputs gradients,
                     const Shape& shape, const VendorActivation& activation = {});

/// The formula whose result is its one variable.
const expr::Formula& identity();

/// The type that a formula is evaluated in: f64, f32 or i64.
DType compute_type(const expr::Formula& formula, std::span<const Access> inputs, std::span<const Access> outputs);

/// Throws unless `value` keeps its magnitude as an element of `dtype`.
void require_in_range(const char* op, Scalar value, DType dtype);

/// A dense copy of `x` in the given type and dimension order.
Tensor copy(const Tensor& x, DType dtype, DimOrder order);

/// `x` itself if it is dense in the given order, otherwise a copy that is.
Tensor in_order(const Tensor& x, DimOrder order);

}  // namespace reel::ops
