#pragma once

#include <reel/internal/op.h>

#include <optional>

namespace reel::ops {

/// a [M, K] times b [K, N], or a batch of them with one leading dimension, plus an optional contiguous bias [N].
/// Each matrix has a `MatrixLayout`.
struct Matmul {
  static const char* name() { return "matmul"; }
  static Precision precision() { return Precision::lower; }
  static ResultSpecs infer(Inputs inputs);
  static Saved saves(Positions needed);
  static void vjp(Backward& pass);
  static Results decompose(Inputs inputs, Inputs targets);
};

/// A matrix, or a batch of them, as BLAS can read it.
struct MatrixLayout {
  std::int64_t batch;
  std::int64_t rows;
  std::int64_t columns;
  bool column_major;
  /// The step between rows, or between columns if `column_major`.
  std::int64_t leading;
  std::int64_t batch_stride;

  /// Nothing if neither rows nor columns are contiguous.
  static std::optional<MatrixLayout> try_of(const TensorSpec& spec);
  static MatrixLayout of(const TensorSpec& spec);
};

}  // namespace reel::ops
