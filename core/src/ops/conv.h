#pragma once

#include <reel/internal/op.h>
#include <reel/internal/window.h>

namespace reel::ops {

/// One side of the relation y = x * w, from the other two. The forms differentiate into one another.
/// All operands are channels-last, and the padding is the same on both sides, which is what cuDNN's fast engines take.
struct Conv {
  /// The most that the decomposition unfolds at a time on a GPU.
  static constexpr std::int64_t kGpuPatchElements = 1 << 26;

  enum class Form : std::int32_t {
    forward,          ///< (x, w) to y
    input_gradient,   ///< (dy, w) to dx
    weight_gradient,  ///< (x, dy) to dw
    transposed,       ///< The input gradient, under the name that its user knows.
  };

  Window window;
  Form form;
  std::int64_t groups;
  /// The result's, which a stride makes ambiguous for the gradients.
  Extents size;

  static const char* name_of(Form form, std::size_t rank);

  [[nodiscard]] const char* name() const { return name_of(form, window.rank); }
  static Precision precision() { return Precision::lower; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  static Saved saves(Positions needed) { return Saved::each_for_the_other(needed); }
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;

  /// Whether each window is one pixel of its own, so that the image is already a matrix of patches.
  [[nodiscard]] bool is_pointwise() const;

  /// Where x, w and y are among the two inputs and the result.
  struct Roles {
    std::size_t x, w, y;
  };
  [[nodiscard]] Roles roles(std::size_t result = 2) const;
};

}  // namespace reel::ops
