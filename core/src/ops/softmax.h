#pragma once

#include <reel/internal/op.h>

// All operands are dense, and of one layout.
namespace reel::ops {

struct Softmax {
  std::uint8_t dim;
  bool log;

  [[nodiscard]] const char* name() const { return log ? "log_softmax" : "softmax"; }
  static Precision precision() { return Precision::full; }
  static ResultSpecs infer(Inputs inputs);
  static Saved saves(Positions /*needed*/) { return {.results = {0}}; }
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// (y, dy) to dx.
struct SoftmaxBackward {
  Softmax forward;

  [[nodiscard]] const char* name() const { return forward.log ? "log_softmax_backward" : "softmax_backward"; }
  static ResultSpecs infer(Inputs inputs) { return Softmax::infer(inputs); }
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// The `Softmax` that `op` is, or is the backward of. Null for any other op.
inline const Softmax* softmax_of(const Op& op) {
  const auto* backward = op.as<SoftmaxBackward>();
  return backward != nullptr ? &backward->forward : op.as<Softmax>();
}

}  // namespace reel::ops
