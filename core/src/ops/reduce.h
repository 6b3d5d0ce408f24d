#pragma once

#include <reel/core/reduce.h>
#include <reel/internal/op.h>

#include "runtime/walk.h"

namespace reel::ops {

enum class Reducer : std::uint8_t { sum, mean, max, min, argmax, argmin };

struct Reduce {
  Reducer reducer;
  /// One bit for each reduced dimension.
  std::uint8_t dims;
  bool keepdim;
  DType dtype;

  [[nodiscard]] const char* name() const;
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;

  [[nodiscard]] bool reduces(std::size_t dim) const { return ((dims >> dim) & 1U) != 0; }
  [[nodiscard]] bool finds_position() const { return reducer >= Reducer::argmax; }
  /// `shape` with the reduced dimensions at size 1.
  [[nodiscard]] Shape kept_shape(Shape shape) const;
};

/// One bit for each of `axes`, which must be distinct dimensions of `x`.
std::uint8_t checked_dims(const char* op, const Tensor& x, const Axes& axes);

/// The loops of a reduction.
struct ReduceWalk {
  /// Over the results, with the input as operand 0 and the result as operand 1.
  Walk kept;
  /// Over one result's elements of the input. Where their position matters, it is in logical order.
  Walk reduced;

  explicit ReduceWalk(const Instruction& instruction);

  /// Whether neighbours in memory go to different results.
  [[nodiscard]] bool keeps_innermost() const {
    return kept.count > 1 && (reduced.count <= 1 || kept.strides[0][0] < reduced.strides[0][0]);
  }
};

}  // namespace reel::ops
