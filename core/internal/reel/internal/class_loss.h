#pragma once

#include <reel/core/loss_reduction.h>
#include <reel/core/tensor.h>

namespace reel {

struct ClassLossSettings {
  /// Cross-entropy if true, and otherwise the negative log-likelihood of log-probabilities.
  bool from_logits;
  Reduction reduction;
  /// The result's.
  DType dtype;
  std::int64_t ignore_index;
  double smoothing = 0;
};

/// The dimension of [N, C, ...] or [C] that holds the classes.
inline int class_dim(const Shape& scores) { return scores.size() == 1 ? 0 : 1; }

/// The loss of `scores` against integer labels or floating probabilities, with an optional `weight` for each class.
/// The caller has checked their shapes.
Tensor class_loss(const Tensor& scores, const Tensor& target, const Tensor& weight, const ClassLossSettings& settings);

}  // namespace reel
