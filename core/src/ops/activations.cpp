#include <reel/core/activations.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include <cmath>
#include <numbers>

#include "ops/epilogue.h"
#include "ops/map.h"

namespace reel {
namespace {

using enum expr::Typing;
using expr::Expr;
using Kind = VendorActivation::Kind;

template <class Math, class... Coefficient>
Tensor activate(Kind kind, const expr::Traits& traits, Math math, const Tensor& x, Coefficient... coefficient) {
  return map(expr::formula(traits, math), std::array{x, Operand(coefficient).tensor()...},
             {.activation = {.kind = kind, .coefficient = (0.0 + ... + coefficient)}});
}

/// Unlike `clamp`, it has no gradient at the bounds.
Expr clipped(X x, X low, X high) { return where(x <= low, low, where(x >= high, high, x)); }

Expr hard_sigmoid(X x) { return clipped(x + 3, 0, 6) * (1.0 / 6); }

Expr exponential_unit(X x, X alpha) { return where(x > 0, x, alpha * expm1(x)); }
Expr exponential_unit_slope(X x, X alpha) { return where(x > 0, 1, alpha * exp(where(x > 0, 0, x))); }

}  // namespace

const expr::Formula& ops::formula_of(Activation activation) {
  if (activation == Activation::none) return identity();
  if (activation == Activation::relu) {
    // Its gradient reads the result, which the next layer keeps anyway, so that the input can be freed.
    const auto gradient = [](X /*a*/, X y, X dy) { return where(y <= 0, 0, dy); };
    return expr::formula({.name = "relu", .gradient = gradient}, [](X a) { return where(a <= 0, 0, a); });
  }
  static constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return expr::formula({"gelu_tanh", floating},
                       [](X a) { return 0.5 * a * (1 + tanh(kSlope * (a + 0.044715 * a * a * a))); });
}

Tensor relu(const Tensor& x) {
  return map(ops::formula_of(ops::Activation::relu), {&x, 1}, {.activation = {Kind::relu}});
}

Tensor clipped_relu(const Tensor& x, double ceiling) {
  if (!(ceiling > 0)) fail("clipped_relu: ceiling is {}, but must be positive", ceiling);
  return activate(
      Kind::clipped_relu, {"clipped_relu", floating}, [](X a, X top) { return clipped(a, 0, top); }, x, ceiling);
}

Tensor relu6(const Tensor& x) { return clipped_relu(x, 6); }

Tensor hardtanh(const Tensor& x, double min_val, double max_val) {
  if (!(min_val <= max_val)) fail("hardtanh: min_val is {}, but must not be above max_val, {}", min_val, max_val);
  if (min_val == 0 && max_val > 0) return clipped_relu(x, max_val);
  return map({"hardtanh", floating}, [](X a, X low, X high) { return clipped(a, low, high); }, x, min_val, max_val);
}

Tensor leaky_relu(const Tensor& x, double negative_slope) {
  return map({"leaky_relu", floating}, [](X a, X slope) { return a * where(a > 0, 1, slope); }, x, negative_slope);
}

Tensor prelu(const Tensor& x, const Tensor& weight) {
  require_floating("prelu", "input", x);
  require_floating("prelu", "weight", weight);
  const std::int64_t channels = x.dim() < 2 ? 1 : x.size(1);
  if (weight.dim() > 1 || (weight.numel() != 1 && weight.numel() != channels)) {
    fail("prelu: input {} has {} channels, but weight is {}: it needs one slope, or one for each channel", x.shape(),
         channels, weight.shape());
  }
  Shape shape = Shape::filled(x.dim() < 2 ? 0 : x.dim() - 1, 1);
  if (!shape.empty()) shape[0] = weight.numel();
  const auto math = [](X a, X slope) { return where(a > 0, a, a * slope); };
  return map_to(x.dtype(), {"prelu"}, math, x, weight.reshape(shape));
}

Tensor elu(const Tensor& x, double alpha) {
  if (!std::isfinite(alpha)) fail("elu: alpha is {}, but must be finite", alpha);
  const auto gradients = [](std::span<const Expr> in, X /*y*/, X dy) {
    return std::vector{dy * exponential_unit_slope(in[0], in[1])};
  };
  const auto math = [](X a, X scale) { return exponential_unit(a, scale); };
  return map({.name = "elu", .typing = floating, .gradients = gradients}, math, x, alpha);
}

Tensor selu(const Tensor& x) {
  static constexpr double kAlpha = 1.6732632423543772;
  static constexpr double kScale = 1.0507009873554805;
  const auto gradient = [](X a, X /*y*/, X dy) { return dy * kScale * exponential_unit_slope(a, kAlpha); };
  const auto math = [](X a) { return kScale * exponential_unit(a, kAlpha); };
  return map({.name = "selu", .typing = floating, .gradient = gradient}, math, x);
}

Tensor sigmoid(const Tensor& x) {
  return activate(Kind::sigmoid, {"sigmoid", floating}, [](X a) { return sigmoid(a); }, x);
}

Tensor log_sigmoid(const Tensor& x) {
  // The symbolic gradient would have a kink at zero.
  const auto gradient = [](X a, X /*y*/, X dy) { return dy * sigmoid(-a); };
  return map(
      {.name = "log_sigmoid", .typing = floating, .gradient = gradient},
      [](X a) { return minimum(a, 0) - log1p(exp(-abs(a))); }, x);
}

Tensor hardsigmoid(const Tensor& x) {
  return map({"hardsigmoid", floating}, [](X a) { return hard_sigmoid(a); }, x);
}
Tensor tanh(const Tensor& x) {
  return activate(Kind::tanh, {"tanh", floating}, [](X a) { return tanh(a); }, x);
}
Tensor silu(const Tensor& x) {
  return map({"silu", floating}, [](X a) { return a * sigmoid(a); }, x);
}
Tensor hardswish(const Tensor& x) {
  return map({"hardswish", floating}, [](X a) { return a * hard_sigmoid(a); }, x);
}

// tanh(log(1 + e)) is a ratio of polynomials in e = exp(x), which is 1 to the last bit of an f64 from x = 20 on.
Tensor mish(const Tensor& x) {
  const auto math = [](X a) {
    const Expr e = exp(where(a > 20, 20, a));
    const Expr n = e * (e + 2);
    return a * (n / (n + 2));
  };
  const auto gradient = [](X a, X /*y*/, X dy) {
    const Expr capped = where(a > 20, 20, a);
    const Expr e = exp(capped);
    const Expr n = e * (e + 2);
    const Expr inverse = 1 / (n + 2);
    return dy * inverse * (n + 4 * capped * e * (e + 1) * inverse);
  };
  return map({.name = "mish", .typing = floating, .gradient = gradient}, math, x);
}

Tensor gelu(const Tensor& x, GeluApproximation approximate) {
  using std::numbers::sqrt2;
  if (approximate == GeluApproximation::none) {
    return map({"gelu", floating}, [](X a) { return 0.5 * a * (1 + erf(a * (sqrt2 / 2))); }, x);
  }
  return map(ops::formula_of(ops::Activation::tanh_gelu), {&x, 1});
}

Tensor softplus(const Tensor& x, const SoftplusOptions& options) {
  if (options.beta == 0 || !std::isfinite(options.beta)) {
    fail("softplus: beta is {}, but must be finite and not zero", options.beta);
  }
  const auto gradients = [](std::span<const Expr> in, X /*y*/, X dy) {
    const Expr scaled = in[0] * in[1];
    return std::vector{where(scaled > in[2], dy, dy * sigmoid(scaled))};
  };
  const auto math = [](X a, X beta, X threshold, X inverse) {
    return where(a * beta > threshold, a, log1p(exp(a * beta)) * inverse);
  };
  // From here on the function is the identity in every type, and soon after the exponential overflows.
  constexpr double kLinearFrom = 80;
  return map({"softplus", floating, Precision::full, nullptr, gradients}, math, x, options.beta,
             std::fmin(options.threshold, kLinearFrom), 1 / options.beta);
}

}  // namespace reel
