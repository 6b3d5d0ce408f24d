#pragma once

#include <reel/core/activations.h>
#include <reel/nn/fields.h>
#include <reel/nn/state.h>

namespace reel::nn {

struct ReLU {
  Tensor operator()(const Tensor& x) const { return relu(x); }
};

struct LeakyReLU {
  double negative_slope = 0.01;

  Tensor operator()(const Tensor& x) const { return leaky_relu(x, negative_slope); }
};

struct ReLU6 {
  Tensor operator()(const Tensor& x) const { return relu6(x); }
};

struct ClippedReLU {
  double ceiling = 6;

  Tensor operator()(const Tensor& x) const { return clipped_relu(x, ceiling); }
};

struct Hardtanh {
  double min_val = -1;
  double max_val = 1;

  Tensor operator()(const Tensor& x) const { return hardtanh(x, min_val, max_val); }
};

/// A leaky ReLU that learns its slope: one for all, or one for each channel.
class PReLU : detail::MoveOnly {
 public:
  explicit PReLU(std::int64_t num_parameters = 1, double init = 0.25);

  Tensor operator()(const Tensor& x) const { return prelu(x, weight); }
  void fields(Fields& field) { field("weight", weight); }

  Parameter weight;
};

struct ELU {
  double alpha = 1;

  Tensor operator()(const Tensor& x) const { return elu(x, alpha); }
};

struct SELU {
  Tensor operator()(const Tensor& x) const { return selu(x); }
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

struct Hardsigmoid {
  Tensor operator()(const Tensor& x) const { return hardsigmoid(x); }
};

struct LogSigmoid {
  Tensor operator()(const Tensor& x) const { return log_sigmoid(x); }
};

struct Hardswish {
  Tensor operator()(const Tensor& x) const { return hardswish(x); }
};

struct Mish {
  Tensor operator()(const Tensor& x) const { return mish(x); }
};

struct GLU {
  int dim = -1;

  Tensor operator()(const Tensor& x) const { return glu(x, dim); }
};

struct Softplus {
  double beta = 1;
  double threshold = 20;

  Tensor operator()(const Tensor& x) const { return softplus(x, {beta, threshold}); }
};

}  // namespace reel::nn
