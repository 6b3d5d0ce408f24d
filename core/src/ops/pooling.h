#pragma once

#include <reel/internal/op.h>

#include "ops/windows.h"

// All operands are channels-last.
namespace reel::ops {

struct Pool {
  enum class Mode : std::int32_t {
    max,
    average_with_padding,
    average_without_padding,
  };

  Window window;
  Mode mode;
  std::int32_t ceil_mode;

  [[nodiscard]] const char* name() const { return mode == Mode::max ? "max_pool2d" : "avg_pool2d"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// Takes dy, and for a maximum x and y as well.
struct PoolBackward {
  Pool forward;
  Size2 image;

  [[nodiscard]] const char* name() const {
    return forward.mode == Pool::Mode::max ? "max_pool2d_backward" : "avg_pool2d_backward";
  }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

}  // namespace reel::ops
