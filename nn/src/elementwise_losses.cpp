#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map_sum.h>

#include "loss_support.h"

namespace reel {
namespace {

using expr::Expr;

template <class Math, class... Extras>
Tensor elementwise_loss(const char* op, Reduction reduction, Math math, const Tensor& input, const Tensor& target,
                        const Extras&... extras) {
  require_floating(op, "the input", input);
  if (input.shape() != target.shape()) {
    fail("{}: input {} and target {} must have the same shape", op, input.shape(), target.shape());
  }
  const DType dtype = promote(input.dtype(), target.dtype());
  if (reduction == Reduction::none || input.numel() == 0) {
    const Tensor losses = map_to(detail::loss_type(dtype), {op}, math, input, target, extras...);
    return detail::reduced(losses, reduction);
  }
  const auto term = [](X share, X a, X b, std::conditional_t<true, X, Extras>... rest) {
    return Math{}(a, b, rest...) * share;
  };
  const double share = reduction == Reduction::mean ? 1 / static_cast<double>(input.numel()) : 1;
  return map_sum({op}, term, {.dtype = detail::loss_type(dtype)}, share, input, target, extras...);
}

/// `factors` if they are given, otherwise 1.
Operand factors_for(const char* op, const char* name, const Tensor& factors, const Tensor& input) {
  if (!factors.defined()) return 1;
  if (broadcast_shapes(factors.shape(), input.shape()) != input.shape()) {
    fail("{}: {} {} does not broadcast to the input's {}", op, name, factors.shape(), input.shape());
  }
  return factors;
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return elementwise_loss("mse_loss", options.reduction, [](X a, X b) { return (a - b) * (a - b); }, input, target);
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return elementwise_loss("l1_loss", options.reduction, [](X a, X b) { return abs(a - b); }, input, target);
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberOptions& options) {
  if (!(options.delta > 0)) fail("huber_loss: delta is {}, but must be positive", options.delta);
  const auto math = [](X a, X b, X delta) {
    const Expr is_far = abs(a - b) >= delta;
    const Expr near = where(is_far, 0, a - b);  // Keeps an infinity out of the branch that is not taken.
    return where(is_far, delta * (abs(a - b) - 0.5 * delta), 0.5 * near * near);
  };
  return elementwise_loss("huber_loss", options.reduction, math, input, target, options.delta);
}

Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            const BinaryCrossEntropyOptions& options) {
  constexpr const char* kName = "binary_cross_entropy";
  // The logarithms never see 0, as their gradient there would turn the branch that is not taken into NaN.
  const auto math = [](X p, X t, X factor) {
    const Expr log_p = where(p <= 0, -100, maximum(log(where(p <= 0, 1, p)), -100));
    const Expr log_rest = where(p >= 1, -100, log1p(-where(p >= 1, 0, p)));
    return -factor * (t * log_p + (1 - t) * log_rest);
  };
  Tensor loss = elementwise_loss(kName, options.reduction, math, probabilities, target,
                                 factors_for(kName, "weight", options.weight, probabilities));
  check_all(
      probabilities, [](X p) { return !(p < 0 || p > 1); },
      "binary_cross_entropy: an input is outside [0, 1]: for logits, use binary_cross_entropy_with_logits");
  return loss;
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const BinaryCrossEntropyWithLogitsOptions& options) {
  constexpr const char* kName = "binary_cross_entropy_with_logits";
  // Each side of zero is an exact formula, so the derivatives at zero are right, as they would not be with `abs`.
  const auto math = [](X x, X t, X factor, X positive) {
    const Expr tail = log1p(exp(where(x < 0, x, -x)));
    return factor * ((1 - t) * (where(x < 0, 0, x) + tail) + positive * t * (where(x < 0, -x, 0) + tail));
  };
  return elementwise_loss(kName, options.reduction, math, logits, target,
                          factors_for(kName, "weight", options.weight, logits),
                          factors_for(kName, "pos_weight", options.pos_weight, logits));
}

Tensor kl_div(const Tensor& input, const Tensor& target, const KlDivOptions& options) {
  if (options.log_target) {
    return elementwise_loss("kl_div", options.reduction, [](X x, X t) { return exp(t) * (t - x); }, input, target);
  }
  const auto math = [](X x, X t) { return where(t == 0, 0, t * (log(where(t == 0, 1, t)) - where(t == 0, 0, x))); };
  return elementwise_loss("kl_div", options.reduction, math, input, target);
}

}  // namespace reel
