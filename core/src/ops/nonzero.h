#pragma once

#include <reel/internal/op.h>

// Finding the true elements of a contiguous mask, a tile at a time.
namespace reel::ops {

constexpr std::int64_t kMaskTile = 4096;

/// From a mask to the count in each tile, as i64.
struct CountTrue {
  static const char* name() { return "count_true"; }
  static ResultSpecs infer(Inputs inputs);
};

/// From a mask and the running totals of those counts to the coordinates, i64 [count, the mask's dimensions].
struct LocateTrue {
  std::int64_t count;

  static const char* name() { return "locate_true"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
};

/// The row-major positions at which `mask` holds.
Tensor positions_where(const Tensor& mask);

}  // namespace reel::ops
