#pragma once

#include <reel/internal/op.h>

// Dropout by a back end's library. Only that library can read the mask, so these have no decomposition: `dropout`
// decides, for forward and backward at once, between them and plain ops. The values are dense and aligned.
namespace reel::ops {

/// The state that the library on `device` draws its masks from, and advances. `manual_seed` makes a new one.
Tensor random_state(Device device);

/// x to (y, mask). The target is the library's random state.
struct Dropout {
  Real p;
  std::int64_t reserve_bytes;

  static const char* name() { return "dropout"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  static Saved saves(Positions /*needed*/) { return {.results = {1}}; }
  void vjp(Backward& pass) const;
};

/// (dy, mask, state) to dx.
struct DropoutBackward {
  Real p;

  static const char* name() { return "dropout_backward"; }
  static ResultSpecs infer(Inputs inputs);
  static Saved saves(Positions /*needed*/) { return {.inputs = {1}}; }
  void vjp(Backward& pass) const;
};

}  // namespace reel::ops
