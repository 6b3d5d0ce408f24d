#pragma once

#include <reel/internal/op.h>

// Dropout, of values that are dense and aligned, in two forms. Only a back end's library can read its own mask, so
// `dropout` decides between them for forward and backward at once.
namespace reel::ops {

/// The state that the library on `device` draws its masks from, and advances. `manual_seed` makes a new one.
Tensor random_state(Device device);

/// (x, seed, draw, p, scale) to y. The mask is a function of the numbers, so backward draws it again and none is
/// stored.
struct SeededDropout {
  static const char* name() { return "dropout"; }
  static ResultSpecs infer(Inputs inputs);
  static Results decompose(Inputs inputs, Inputs targets);
  static Saved saves(Positions /*needed*/) { return {.inputs = {1, 2, 3, 4}}; }
  static void vjp(Backward& pass);
};

/// x to (y, mask), by the library. The target is the library's random state.
struct Dropout {
  Real p;
  std::int64_t reserve_bytes;

  static const char* name() { return "dropout"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  static Saved saves(Positions /*needed*/) { return {.results = {1}}; }
  void vjp(Backward& pass) const;
  [[nodiscard]] Results repeat(Inputs inputs, Inputs kept) const;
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
