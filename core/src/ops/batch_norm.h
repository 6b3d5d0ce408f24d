#pragma once

#include <reel/internal/op.h>

// x and dy are channels-last. The tensors with one value for each channel are contiguous, and at least f32.
namespace reel::ops {

/// (x, weight, bias) to (y, mean, inverse deviation), by the statistics of the batch.
struct BatchNorm {
  Real eps;

  static const char* name() { return "batch_norm"; }
  static ResultSpecs infer(Inputs inputs);
  static Saved saves(Positions /*needed*/) { return {.inputs = {0, 1}, .results = {1, 2}}; }
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// (dy, x, weight, mean, inverse deviation) to (dx, dweight, dbias).
struct BatchNormBackward {
  Real eps;

  static const char* name() { return "batch_norm_backward"; }
  static ResultSpecs infer(Inputs inputs) { return BatchNorm::infer(inputs); }
  static Results decompose(Inputs inputs, Inputs targets);
};

/// (x, weight, bias, mean, variance) to y.
struct BatchNormInference {
  Real eps;

  static const char* name() { return "batch_norm_inference"; }
  static ResultSpecs infer(Inputs inputs);
  static Saved saves(Positions needed);
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

}  // namespace reel::ops
