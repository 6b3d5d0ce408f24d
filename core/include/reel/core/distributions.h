#pragma once

#include <reel/core/random.h>

// Batches of distributions. A sample's shape is `shape` followed by that of the batch, and a null generator stands for
// the default one. Invalid parameters are an error, raised as by `gather`.
namespace reel {

class Normal {
 public:
  /// The two broadcast together, and `scale` is positive.
  Normal(const Operand& loc, const Operand& scale);

  [[nodiscard]] const Tensor& mean() const { return loc_; }
  [[nodiscard]] const Tensor& stddev() const { return scale_; }
  [[nodiscard]] Tensor variance() const;
  [[nodiscard]] Tensor entropy() const;

  /// Has no gradient.
  [[nodiscard]] Tensor sample(const Shape& shape = {}, Generator* generator = nullptr) const;
  /// loc + scale * noise, through which gradients pass.
  [[nodiscard]] Tensor rsample(const Shape& shape = {}, Generator* generator = nullptr) const;
  [[nodiscard]] Tensor log_prob(const Operand& value) const;
  [[nodiscard]] Tensor cdf(const Operand& value) const;
  [[nodiscard]] Tensor icdf(const Operand& probability) const;

 private:
  Tensor loc_;
  Tensor scale_;
};

/// Over the last dimension of its parameters.
class Categorical {
 public:
  /// A logit of -inf rules its category out.
  static Categorical from_logits(const Tensor& logits);
  /// They need not add up to 1.
  static Categorical from_probs(const Tensor& probs);

  /// Normalized, and in at least f32.
  [[nodiscard]] const Tensor& logits() const { return logits_; }
  [[nodiscard]] Tensor probs() const;
  [[nodiscard]] Tensor mode() const;
  [[nodiscard]] Tensor entropy() const;

  /// As i64.
  [[nodiscard]] Tensor sample(const Shape& shape = {}, Generator* generator = nullptr) const;
  /// `value` holds categories, and broadcasts with the batch.
  [[nodiscard]] Tensor log_prob(const Tensor& value) const;

 private:
  explicit Categorical(Tensor logits) : logits_(std::move(logits)) {}

  Tensor logits_;
};

Tensor kl_divergence(const Normal& p, const Normal& q);
Tensor kl_divergence(const Categorical& p, const Categorical& q);

/// 1 with each of `probabilities` and otherwise 0, in their type.
Tensor bernoulli(const Tensor& probabilities, Generator* generator = nullptr);

}  // namespace reel
