#pragma once

#include <reel/internal/op.h>

#include "kernels/combiners.h"
#include "runtime/walk.h"

namespace reel::ops {

/// Takes the source and the index, whose shapes differ only in `dim`. The result has the shape of the index.
/// A third input, laid out as the result, supplies the elements whose index is negative; no two indices may then agree.
struct Gather {
  /// Formats the error for an index out of range.
  const char* message;
  std::int32_t dim;
  DimOrder order;

  static const char* name() { return "gather"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  static Saved saves(Positions /*needed*/) { return {.inputs = {1}}; }
  void vjp(Backward& pass) const;
};

/// (gradient, index) to the gradient of the source, which has `size` along the dimension.
struct GatherBackward {
  Gather forward;
  std::int64_t size;
  DimOrder order;
  /// Whether the indices are distinct, so that nothing needs to be summed.
  std::int32_t distinct = 0;

  static const char* name() { return "gather_backward"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
  static Saved saves(Positions /*needed*/) { return {.inputs = {1}}; }
  void vjp(Backward& pass) const;
};

/// The transpose of `Gather`: takes values and their index, and combines them into the target. For `assign` the
/// indices are distinct and the target has the values' type. Otherwise narrower values go into f32 or i32.
struct Scatter {
  /// Formats the error for an index out of range. If it is null, such an index is skipped.
  const char* message;
  std::int32_t dim;
  element::Combiner combiner;
  std::array<std::uint8_t, 3> unused{};

  static const char* name() { return "scatter"; }
  static ResultSpecs infer(Inputs /*inputs*/) { return {}; }
  void into(const Tensor& target, const Tensor& values, const Tensor& index) const;
};

/// A table and contiguous indices [n] of one type, which may count from the end, for each of its dimensions from `dim`
/// on. The result has one dimension of n in place of those.
struct Subscript {
  static constexpr const char* kOutOfRange = "index: index {} is out of range for a dimension of size {}";

  std::int32_t dim;
  DimOrder order;

  static const char* name() { return "index"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
  static Saved saves(Positions /*needed*/) { return {.inputs = {1, 2, 3, 4, 5, 6, 7, 8}}; }
  void vjp(Backward& pass) const;
};

/// From an index to the position along `dim` of the last of its elements that names each of `size` places, or -1.
struct LastWriter {
  const char* message;
  std::int64_t size;
  std::int64_t dim;

  static const char* name() { return "last_writer"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

void require_index_type(const char* op, const Tensor& index);

/// The start of `x` that `shape` covers in every dimension but `dim`.
Tensor covered_by(const Tensor& x, const Shape& shape, int dim);

/// The one-dimensional `index` along `dim`, expanded to `shape` in the other dimensions.
Tensor spread_index(const Tensor& index, std::size_t dim, Shape shape);

/// `index_select`, with the caller's own words for an index that is out of range.
Tensor select_slices(const Tensor& x, std::size_t dim, const Tensor& index, const char* message);

/// The gradient of `gather`'s source, which has `size` in the indexed dimension, in the op's order.
Tensor scatter_sum(const Gather& gather, const Tensor& gradient, const Tensor& index, std::int64_t size);

/// Zeros in the shape of `table`, with `values` where `index` says. No two of them may go to one place.
Tensor place(const Tensor& values, std::size_t dim, const Tensor& index, const TensorSpec& table);

/// The loops of a gather or scatter. Its operands are the table that is indexed, the index, and the values, which
/// have the shape of the index.
struct IndexWalk {
  static constexpr std::size_t kTable = 0, kIndex = 1, kValues = 2;

  Walk walk;
  std::int64_t table_size = 0;
  std::int64_t table_stride = 0;
  /// The indexed dimension if `walk` leaves it out, so that one thread can take all of it; otherwise one step.
  std::int64_t serial_count = 1;
  std::int64_t serial_index_stride = 0;
  std::int64_t serial_values_stride = 0;

  IndexWalk(const Access& table, const Access& index, const Access& values, std::size_t dim, bool serial);
};

}  // namespace reel::ops
