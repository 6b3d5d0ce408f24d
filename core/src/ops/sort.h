#pragma once

#include <reel/core/reduce.h>
#include <reel/internal/op.h>

namespace reel::ops {

/// Stably sorts the contiguous rows of its input, and gives the first `count` values and positions of each.
struct Sort {
  std::int64_t count;
  /// A promise that the elements differ in this many low bits at most, which saves a radix sort some passes.
  std::int32_t key_bits;
  bool descending;
  bool is_topk = false;
  std::int16_t unused = 0;

  [[nodiscard]] const char* name() const { return is_topk ? "topk" : "sort"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  static Saved saves(Positions /*needed*/) { return {.results = {1}}; }
  static void vjp(Backward& pass);
};

/// `op` along any dimension of `x`.
Extremes sort_along(const Sort& op, const Tensor& x, int dim);

/// Takes sorted rows, and an equal share of values for each, both contiguous and of one type.
struct SearchSorted {
  bool right;

  static const char* name() { return "searchsorted"; }
  static ResultSpecs infer(Inputs inputs);
};

}  // namespace reel::ops
