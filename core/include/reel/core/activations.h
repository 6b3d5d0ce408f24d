#pragma once

#include <reel/core/tensor.h>

namespace reel {

enum class GeluApproximation : std::uint8_t { none, tanh };

struct SoftplusOptions {
  double beta = 1;
  /// Where beta * x is above this, the result is x itself.
  double threshold = 20;
};

Tensor relu(const Tensor& x);
/// min(max(x, 0), ceiling). The gradient is zero at both bounds, as that of `hardtanh` is.
Tensor clipped_relu(const Tensor& x, double ceiling);
Tensor relu6(const Tensor& x);
Tensor hardtanh(const Tensor& x, double min_val = -1, double max_val = 1);
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01);
/// A leaky ReLU whose slopes are `weight`: one for all of `x`, or one for each channel, which is dimension 1.
Tensor prelu(const Tensor& x, const Tensor& weight);
/// x where it is positive, and alpha * (exp(x) - 1) elsewhere.
Tensor elu(const Tensor& x, double alpha = 1);
Tensor selu(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor log_sigmoid(const Tensor& x);
Tensor hardsigmoid(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor silu(const Tensor& x);
Tensor hardswish(const Tensor& x);
Tensor mish(const Tensor& x);
Tensor gelu(const Tensor& x, GeluApproximation approximate = GeluApproximation::none);
/// log(1 + exp(beta * x)) / beta.
Tensor softplus(const Tensor& x, const SoftplusOptions& options = {});
/// The first half of `x` along `dim`, times the sigmoid of the second.
Tensor glu(const Tensor& x, int dim = -1);

}  // namespace reel
