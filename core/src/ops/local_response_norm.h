#pragma once

#include <reel/internal/op.h>

// All operands are [N, C, ...], and all contiguous or all channels-last.
namespace reel::ops {

struct LocalResponseNorm {
  std::int64_t size;
  Real alpha, beta, k;

  static const char* name() { return "local_response_norm"; }
  static ResultSpecs infer(Inputs inputs);
  static Saved saves(Positions /*needed*/) { return {.inputs = {0}, .results = {0}}; }
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// (x, y, dy) to dx.
struct LocalResponseNormBackward {
  LocalResponseNorm forward;

  static const char* name() { return "local_response_norm_backward"; }
  static ResultSpecs infer(Inputs inputs) { return LocalResponseNorm::infer(inputs); }
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

}  // namespace reel::ops
