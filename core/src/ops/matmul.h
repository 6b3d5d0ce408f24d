#pragma once

#include <reel/internal/op.h>

namespace reel::ops {

/// a [M, K] times b [K, N], or a batch of them with one leading dimension, plus an optional contiguous bias [N].
/// Each operand is stored as a `MatrixLayout`, and may be given as its transpose.
struct Matmul {
  bool transpose_a = false;
  bool transpose_b = false;

  static const char* name() { return "matmul"; }
  static Precision precision() { return Precision::lower; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  static Saved saves(Positions needed) { return Saved::each_for_the_other(needed); }
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// The same product on copies whose sizes are rounded up to multiples of `unit`.
struct PaddedMatmul {
  Matmul product;
  std::uint8_t unit;

  static const char* name() { return "padded_matmul"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const { return product.infer(inputs); }
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// A row-major matrix, or a batch of them, as BLAS can read it.
struct MatrixLayout {
  std::int64_t batch;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t batch_stride;

  explicit MatrixLayout(const TensorSpec& spec);
};

}  // namespace reel::ops
