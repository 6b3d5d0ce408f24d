#pragma once

#include <reel/core/loss_reduction.h>
#include <reel/internal/op.h>

namespace reel::ops {

/// Cross-entropy or the negative log-likelihood. Its results are the loss and, for a mean, what that divides by.
struct ClassLoss {
  /// The inputs. The scores are contiguous or channels-last. The target is contiguous labels, or probabilities in the
  /// layout of the scores. Two numbers follow, and then contiguous weights of at least f32, or the number 1.
  static constexpr std::size_t kScores = 0, kTarget = 1, kIgnored = 2, kSmoothing = 3, kWeight = 4;

  Reduction reduction;
  DType dtype;
  bool smoothed;
  bool from_logits;

  [[nodiscard]] const char* name() const { return from_logits ? "cross_entropy" : "nll_loss"; }
  [[nodiscard]] const char* bad_label_message() const {
    return from_logits ? "cross_entropy: label {} is out of range for {} classes"
                       : "nll_loss: label {} is out of range for {} classes";
  }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// The gradient of the scores. It works out the softmax again, so the forward pass need not write one.
struct ClassLossBackward {
  /// After the inputs of the forward op: the contiguous gradient of the loss, and a mean's divisor or the number 1.
  static constexpr std::size_t kGradient = 5, kDivisor = 6;

  ClassLoss forward;

  [[nodiscard]] const char* name() const {
    return forward.from_logits ? "cross_entropy_backward" : "nll_loss_backward";
  }
  static ResultSpecs infer(Inputs inputs);
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

}  // namespace reel::ops
