#pragma once

#include <reel/internal/op.h>

namespace reel::ops {

/// Takes dense inputs of one layout, which the result has too: one input, or a recurrence's factors and terms.
struct Scan {
  enum class Kind : std::uint8_t { sum, product, recurrence };

  Kind kind;
  std::uint8_t dim;
  bool reverse;
  /// The result has the type of the input unless `has_dtype`.
  bool has_dtype = false;
  DType dtype = DType::f32;

  [[nodiscard]] const char* name() const;
  [[nodiscard]] Precision precision() const { return has_dtype ? Precision::keep : Precision::full; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
};

/// The memory of a dense tensor as [outer, length, inner], around the scanned dimension.
struct ScanExtents {
  std::int64_t outer = 0;
  std::int64_t length;
  std::int64_t inner;

  ScanExtents(const TensorSpec& dense, std::size_t dim);
};

}  // namespace reel::ops
