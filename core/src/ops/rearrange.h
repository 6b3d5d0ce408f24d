#pragma once

#include <reel/internal/op.h>

namespace reel::ops {

/// (x, shift). The shift, from 0 up to the size of the dimension, is a number, so that one plan serves them all.
struct Roll {
  std::int32_t dim;

  static const char* name() { return "roll"; }
  static ResultSpecs infer(Inputs inputs);
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
  static Saved saves(Positions /*needed*/) { return {.inputs = {1}}; }
  void vjp(Backward& pass) const;
};

struct Cat {
  std::int32_t dim;

  static const char* name() { return "cat"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
  void vjp(Backward& pass) const;
};

}  // namespace reel::ops
