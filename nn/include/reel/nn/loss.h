#pragma once

#include <reel/core/loss_reduction.h>
#include <reel/core/tensor.h>

namespace reel {

struct CrossEntropyOptions {
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;
  /// A label that counts for nothing, in the mean either.
  std::int64_t ignore_index = -100;
  /// One factor for each class, [C]. The mean then divides by the sum of the labels' factors.
  Tensor weight{};
};

/// The loss of `logits` [N, C, ...] (or [C]) against `target`: integer classes [N, ...] (or []), or floating
/// probabilities of the logits' shape. A class outside [0, C) is an error, raised as for an index of `gather`.
Tensor cross_entropy(const Tensor& logits, const Tensor& target, const CrossEntropyOptions& options = {});

struct NllOptions {
  Reduction reduction = Reduction::mean;
  std::int64_t ignore_index = -100;
  Tensor weight{};
};

/// `cross_entropy` against integer classes, for scores that are log-probabilities already.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels, const NllOptions& options = {});

// The losses below take an input and a target of the same shape. They do not broadcast the two: comparing [N, 1] with
// [N] is a mistake far more often than not.

struct LossOptions {
  Reduction reduction = Reduction::mean;
};

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});

struct HuberOptions {
  Reduction reduction = Reduction::mean;
  /// The distance at which the loss turns from quadratic to linear.
  double delta = 1;
};

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberOptions& options = {});

struct BinaryCrossEntropyOptions {
  Reduction reduction = Reduction::mean;
  /// Factors for the elements' losses, which broadcast to the input.
  Tensor weight{};
};

/// An input outside [0, 1] is an error, raised as for an index of `gather`. Logarithms stop at -100.
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            const BinaryCrossEntropyOptions& options = {});

struct BinaryCrossEntropyWithLogitsOptions {
  Reduction reduction = Reduction::mean;
  Tensor weight{};
  /// Factors for the positive term alone, which broadcast to the input.
  Tensor pos_weight{};
};

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const BinaryCrossEntropyWithLogitsOptions& options = {});

struct KlDivOptions {
  /// The mean is over all elements. The divergence of a batch of distributions is the sum over the batch size.
  Reduction reduction = Reduction::mean;
  bool log_target = false;
};

/// target * (log(target) - input), where `input` holds log-probabilities. A target of zero adds nothing.
Tensor kl_div(const Tensor& input, const Tensor& target, const KlDivOptions& options = {});

}  // namespace reel
