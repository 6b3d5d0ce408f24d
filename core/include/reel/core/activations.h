#pragma once

#include <reel/core/tensor.h>

namespace reel {

enum class GeluApproximation : std::uint8_t { none, tanh };

Tensor relu(const Tensor& x);
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01);
Tensor sigmoid(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor silu(const Tensor& x);
Tensor gelu(const Tensor& x, GeluApproximation approximate = GeluApproximation::none);
Tensor softplus(const Tensor& x);

}  // namespace reel
