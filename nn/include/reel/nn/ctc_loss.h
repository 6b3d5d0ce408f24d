#pragma once

#include <reel/nn/loss.h>

#include <cstdint>

namespace reel {

struct CtcOptions {
  std::int64_t blank = 0;
  /// The mean is over the samples, each divided by the length of its target, or by 1 if that is empty.
  Reduction reduction = Reduction::mean;
  /// Counts an infinite loss, that of a target which its frames cannot spell, as zero. Its gradient is zero either way.
  bool zero_infinity = false;
};

/// Connectionist temporal classification of `log_probs` [T, N, C], or of one sample [T, C].
/// `targets` are padded, [N, S], or concatenated into one dimension, and never hold the blank. The lengths are [N].
/// A bad label or length is an error, raised as for an index of `gather`.
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CtcOptions& options = {});

}  // namespace reel
