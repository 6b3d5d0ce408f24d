#pragma once

#include <reel/internal/formula.h>

#include "ops/conv.h"
#include "ops/matmul.h"

// Products with the pointwise ops that follow them, which libraries can do in one kernel. Only the planner makes these.
namespace reel::ops {

enum class Activation : std::uint8_t { none, relu, tanh_gelu };

/// The formula that the function of that name runs.
const expr::Formula& formula_of(Activation activation);

/// A `Matmul` of matrices, then an activation. If it `keeps_product`, that is a second result.
struct MatmulWithEpilogue {
  Matmul product;
  Activation activation;
  bool keeps_product;

  [[nodiscard]] const char* name() const { return activation == Activation::relu ? "matmul+relu" : "matmul+gelu_tanh"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// (x, w, bias [, residual]) to the forward `Conv` plus the other two, and perhaps through a ReLU. All are of one type.
/// The bias is [1, K, 1, ...], and the residual lies as the result does.
struct ConvWithEpilogue {
  Window window;
  std::uint32_t has_relu;
  std::int64_t groups;
  Extents size;

  [[nodiscard]] Conv conv() const { return {window, Conv::Form::forward, groups, size}; }
  [[nodiscard]] const char* name() const { return has_relu != 0 ? "conv+bias+relu" : "conv+bias"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const { return conv().infer(inputs); }
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// (x, w) to the forward `Conv`, and the biased variance and the mean of each of its channels, as f32 [1, K, 1, ...].
struct ConvWithMoments {
  Conv conv;

  static const char* name() { return "conv+var"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// One value for each channel of `images`.
TensorSpec per_channel(const TensorSpec& images, DType dtype);

/// The convolution that `op` is or starts with, if any.
std::optional<Conv> conv_of(const Op& op);
/// The same for a matrix product.
const Matmul* matmul_of(const Op& op);

}  // namespace reel::ops
