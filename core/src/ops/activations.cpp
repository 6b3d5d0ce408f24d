#include <reel/core/activations.h>
#include <reel/internal/map.h>

#include <numbers>

namespace reel {

using enum expr::Typing;

// Its gradient reads the result, which the next layer keeps anyway, so that the input can be freed.
Tensor relu(const Tensor& x) {
  const auto gradient = [](X /*a*/, X y, X dy) { return where(y <= 0, 0, dy); };
  return map({.name = "relu", .gradient = gradient}, [](X a) { return where(a <= 0, 0, a); }, x);
}

Tensor leaky_relu(const Tensor& x, double negative_slope) {
  return map({"leaky_relu", floating}, [](X a, X slope) { return a * where(a > 0, 1, slope); }, x, negative_slope);
}

Tensor sigmoid(const Tensor& x) {
  return map({"sigmoid", floating}, [](X a) { return sigmoid(a); }, x);
}
Tensor tanh(const Tensor& x) {
  return map({"tanh", floating}, [](X a) { return tanh(a); }, x);
}
Tensor silu(const Tensor& x) {
  return map({"silu", floating}, [](X a) { return a * sigmoid(a); }, x);
}

Tensor gelu(const Tensor& x, GeluApproximation approximate) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::sqrt2;
  if (approximate == GeluApproximation::none) {
    return map({"gelu", floating}, [](X a) { return 0.5 * a * (1 + erf(a * (sqrt2 / 2))); }, x);
  }
  const auto math = [](X a) { return 0.5 * a * (1 + tanh((sqrt2 * inv_sqrtpi) * (a + 0.044715 * a * a * a))); };
  return map({"gelu_tanh", floating}, math, x);
}

Tensor softplus(const Tensor& x) {
  const auto gradient = [](X a, X /*y*/, X dy) { return dy * sigmoid(a); };
  const auto math = [](X a) { return maximum(a, 0) + log1p(exp(-abs(a))); };
  return map({"softplus", floating, Precision::full, gradient}, math, x);
}

}  // namespace reel
