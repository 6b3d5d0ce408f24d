#pragma once

#include <reel/core/activations.h>

namespace reel::nn {

struct ReLU {
  Tensor operator()(const Tensor& x) const { return relu(x); }
};

struct LeakyReLU {
  double negative_slope = 0.01;

  Tensor operator()(const Tensor& x) const { return leaky_relu(x, negative_slope); }
};

struct GELU {
  GeluApproximation approximate = GeluApproximation::none;

  Tensor operator()(const Tensor& x) const { return gelu(x, approximate); }
};

struct SiLU {
  Tensor operator()(const Tensor& x) const { return silu(x); }
};

struct Sigmoid {
  Tensor operator()(const Tensor& x) const { return sigmoid(x); }
};

struct Tanh {
  Tensor operator()(const Tensor& x) const { return tanh(x); }
};

struct Softplus {
  Tensor operator()(const Tensor& x) const { return softplus(x); }
};

}  // namespace reel::nn
