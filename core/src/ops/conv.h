#pragma once

#include <reel/core/conv.h>
#include <reel/internal/op.h>

namespace reel::ops {

/// One side of the relation y = x * w, from the other two. The three forms differentiate into one another.
/// All operands are channels-last.
struct Conv {
  enum class Form : std::int64_t {
    forward,          ///< (x, w) to y
    input_gradient,   ///< (dy, w) to dx
    weight_gradient,  ///< (x, dy) to dw
  };

  Form form;
  ConvOptions options;
  /// The result's height and width, which a stride makes ambiguous for the gradients.
  Size2 size;

  [[nodiscard]] const char* name() const;
  static Precision precision() { return Precision::lower; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  static Saved saves(Positions needed) { return Saved::each_for_the_other(needed); }
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;

  /// Where x, w and y are among the two inputs and the result.
  struct Roles {
    std::size_t x, w, y;
  };
  [[nodiscard]] Roles roles() const;
};

}  // namespace reel::ops
