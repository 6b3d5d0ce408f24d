#pragma once

#include <reel/core/reduce.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/op.h>

#include "runtime/walk.h"

namespace reel::ops {

enum class Reducer : std::uint8_t { sum, mean, product, variance, norm, max, min, argmax, argmin };

/// Reduces one input, or else each result of a formula over broadcast inputs. The variance has the mean as a second
/// result, in the widened type.
struct Reduce {
  Reducer reducer;
  /// One bit for each reduced dimension.
  std::uint8_t dims;
  bool keepdim;
  DType dtype;
  /// The inputs that are numbers, of which a tape keeps no shape.
  Positions numbers{};
  /// What the variance takes off its count.
  std::int64_t correction = 0;
  /// Only a sum of a formula has a gradient; `map_reduce` sees to the others.
  const expr::Formula* formula = nullptr;

  [[nodiscard]] const char* name() const;
  [[nodiscard]] Precision precision() const;
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;

  [[nodiscard]] bool reduces(std::size_t dim) const { return ((dims >> dim) & 1U) != 0; }
  [[nodiscard]] bool finds_position() const { return reducer >= Reducer::argmax; }
  /// `shape` with the reduced dimensions at size 1.
  [[nodiscard]] Shape kept_shape(Shape shape) const;
  /// How many elements of `shape` go into each result.
  [[nodiscard]] std::int64_t count(const Shape& shape) const;
  [[nodiscard]] std::int64_t divisor(const Shape& shape) const;
};

/// One bit for each of `axes`, which must be distinct dimensions of `shape`.
std::uint8_t checked_dims(const char* op, const Shape& shape, const Axes& axes);
inline std::uint8_t checked_dims(const char* op, const Tensor& x, const Axes& axes) {
  return checked_dims(op, x.shape(), axes);
}

/// `map_sum` with another reducer.
Results map_reduce(Reducer reducer, const expr::Formula& formula, Inputs inputs, const SumOver& over);

/// The sum that takes the shape `broadcast` back to `shape`, up to leading dimensions of size 1.
SumOver undoing_broadcast(const Shape& shape, const Shape& broadcast, std::optional<DType> dtype);

/// The default type of a sum of `dtype`. Reducing straight into f32 spares autocast a pass over the input.
DType summed_type(DType dtype);

/// The type that a reduction's terms are computed in, and the one that they are reduced in.
std::pair<DType, DType> working_types(const Instruction& instruction);

/// The loops of a reduction.
struct ReduceWalk {
  /// Over the results. The operands are the inputs, and then one that stands for every result.
  Walk kept;
  /// Over one result's elements of the inputs. Where their position matters, it is in logical order.
  Walk reduced;
  /// The input with the most elements, whose memory the loops follow.
  std::size_t leader = 0;
  std::int64_t divisor = 0;

  explicit ReduceWalk(const Instruction& instruction);

  /// Whether neighbours in memory go to different results.
  [[nodiscard]] bool keeps_innermost() const {
    return kept.count > 1 && (reduced.count <= 1 || kept.strides[leader][0] < reduced.strides[leader][0]);
  }
};

}  // namespace reel::ops
