#include <reel/core/distributions.h>
#include <reel/core/multinomial.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/core/softmax.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/tensor_impl.h>

#include <cmath>
#include <numbers>

#include "ops/map.h"

namespace reel {
namespace {

/// log(2 pi) / 2
constexpr double kHalfLogTau = 0.91893853320467274178;

Shape batch_of(const Tensor& logits) {
  Shape batch = logits.shape();
  batch.erase(batch.size() - 1);
  return batch;
}

Tensor widened_parameters(const char* argument, const Tensor& x) {
  require_floating("Categorical", argument, x);
  if (x.dim() == 0 || x.size(-1) == 0) fail("Categorical: {} {} has no categories", argument, x.shape());
  return x.to(widened(x.dtype()));
}

}  // namespace

Normal::Normal(const Operand& loc, const Operand& scale) {
  const std::array given{loc.tensor(), scale.tensor()};
  const Shape shape = ops::broadcast_shape("Normal", given);
  const DType promoted = ops::promoted_type(given);
  const TensorOptions options{is_floating(promoted) ? promoted : DType::f32, ops::device_of(given)};
  const auto as_tensor = [&](const Tensor& x) {
    return is_number(x) ? full({}, value_of_number(x), options) : x.to(*options.dtype);
  };
  const Tensor deviation = as_tensor(given[1]);
  check_all(deviation, [](X s) { return s > 0; }, "Normal: scale must be positive, and not NaN");
  loc_ = as_tensor(given[0]).expand(shape);
  scale_ = deviation.expand(shape);
}

Tensor Normal::variance() const { return square(scale_); }

Tensor Normal::entropy() const {
  return map({"normal_entropy"}, [](X scale) { return log(scale) + (0.5 + kHalfLogTau); }, scale_);
}

Tensor Normal::sample(const Shape& shape, Generator* generator) const { return detach(rsample(shape, generator)); }

Tensor Normal::rsample(const Shape& shape, Generator* generator) const {
  const Tensor noise = randn(joined(shape, loc_.shape()), {loc_.dtype(), loc_.device(), generator});
  return map({"normal_sample"}, [](X z, X loc, X scale) { return loc + scale * z; }, noise, loc_, scale_);
}

Tensor Normal::log_prob(const Operand& value) const {
  const auto math = [](X x, X loc, X scale) {
    const expr::Expr z = (x - loc) / scale;
    return -0.5 * z * z - log(scale) - kHalfLogTau;
  };
  return map({"normal_log_prob"}, math, value, loc_, scale_);
}

Tensor Normal::cdf(const Operand& value) const {
  const auto math = [](X x, X loc, X scale) { return 0.5 * erfc((loc - x) / (scale * std::numbers::sqrt2)); };
  return map({"normal_cdf"}, math, value, loc_, scale_);
}

Tensor Normal::icdf(const Operand& probability) const {
  const auto math = [](X p, X loc, X scale) { return loc + scale * erfinv(2 * p - 1) * std::numbers::sqrt2; };
  return map({"normal_icdf"}, math, probability, loc_, scale_);
}

Tensor kl_divergence(const Normal& p, const Normal& q) {
  const auto math = [](X p_loc, X p_scale, X q_loc, X q_scale) {
    const expr::Expr ratio = p_scale / q_scale;
    const expr::Expr distance = (p_loc - q_loc) / q_scale;
    return 0.5 * (ratio * ratio + distance * distance - 1) - log(ratio);
  };
  return map({"normal_kl"}, math, p.mean(), p.stddev(), q.mean(), q.stddev());
}

Categorical Categorical::from_logits(const Tensor& logits) {
  Categorical result(log_softmax(widened_parameters("logits", logits), -1));
  // Any of these faults makes a whole row NaN.
  check_all(
      result.logits_.select(-1, 0), [](X logit) { return !isnan(logit); },
      "Categorical: a row has a NaN or +inf, or no possible category");
  return result;
}

Categorical Categorical::from_probs(const Tensor& probs) {
  const Tensor weights = widened_parameters("probs", probs);
  // The logarithm never sees a zero, at which its gradient would be NaN.
  const auto math = [](X p, X total) { return where(p == 0, -INFINITY, log(where(p == 0, 1, p))) - log(total); };
  Categorical result(map({"categorical_logits"}, math, weights, sum(weights, -1, {.keepdim = true})));
  check_all(
      result.logits_, [](X logit) { return !isnan(logit); },
      "Categorical: a row has a negative probability, a NaN or +inf, or no possible category");
  return result;
}

Tensor Categorical::probs() const { return exp(logits_); }
Tensor Categorical::mode() const { return argmax(logits_, -1); }

Tensor Categorical::entropy() const {
  const auto term = [](X logit) { return -exp(logit) * where(isinf(logit), 0, logit); };
  return map_sum({"categorical_entropy"}, term, {.axes = -1}, logits_);
}

Tensor Categorical::sample(const Shape& shape, Generator* generator) const {
  check_shape("Categorical::sample", shape);
  const Shape result = joined(shape, batch_of(logits_));
  if (numel(result) == 0) return empty(result, {DType::i64, logits_.device()});
  const Tensor weights = exp(detach(logits_)).reshape({-1, logits_.size(-1)});
  return multinomial(weights, numel(shape), {.replacement = true, .generator = generator}).t().reshape(result);
}

Tensor Categorical::log_prob(const Tensor& value) const {
  const std::optional<Shape> shape = broadcast_shapes(value.shape(), batch_of(logits_));
  if (!shape) fail("Categorical: the value {} does not broadcast with the batch {}", value.shape(), batch_of(logits_));
  // One table for all samples, since an expanded one would have a gradient of that size.
  const std::int64_t rows = numel(batch_of(logits_));
  const std::int64_t categories = logits_.size(-1);
  constexpr const char* kMessage = "Categorical: value {} is out of range for {} categories";
  if (*shape == batch_of(logits_)) {
    return gather_checked(logits_, -1, value.expand(*shape).unsqueeze(-1), kMessage).squeeze(-1);
  }
  check_range(value, categories, kMessage);
  const Tensor starts = arange(0, rows * categories, categories, {.device = logits_.device()}).view(batch_of(logits_));
  return gather_checked(logits_.flatten(), 0, (starts + value).flatten(), kMessage).view(*shape);
}

Tensor kl_divergence(const Categorical& p, const Categorical& q) {
  if (p.logits().size(-1) != q.logits().size(-1)) {
    fail("kl_divergence: the logits {} and {} differ in their categories", p.logits().shape(), q.logits().shape());
  }
  const auto term = [](X a, X b) { return exp(a) * where(isinf(a), 0, a - b); };
  return map_sum({"categorical_kl"}, term, {.axes = -1}, p.logits(), q.logits());
}

Tensor bernoulli(const Tensor& probabilities, Generator* generator) {
  require_floating("bernoulli", "the tensor of probabilities", probabilities);
  check_all(probabilities, [](X p) { return p >= 0 && p <= 1; }, "bernoulli: a probability is outside [0, 1]");
  const Tensor draws = rand(probabilities.shape(), {widened(probabilities.dtype()), probabilities.device(), generator});
  return map_to(probabilities.dtype(), {"bernoulli"}, [](X p, X u) { return u < p; }, detach(probabilities), draws);
}

}  // namespace reel
