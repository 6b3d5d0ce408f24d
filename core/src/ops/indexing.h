#pragma once

#include <reel/internal/op.h>

#include "runtime/walk.h"

namespace reel::ops {

/// Takes the source and the index, whose shapes differ only in `dim`. The result has the shape of the index.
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

/// The transpose of `Gather`, in f32 or f64: takes values and their index, and adds them into the target.
/// It skips an index out of range, which the gather has reported.
struct ScatterAdd {
  std::int32_t dim;

  static const char* name() { return "scatter_add"; }
  static ResultSpecs infer(Inputs /*inputs*/) { return {}; }
};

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
