#pragma once

#include <reel/core/tensor.h>

#include <cstdint>
#include <vector>

// Connectionist temporal classification. Scores are [T, N, C]: frames, samples and classes, one of which is the blank.
// Targets and lengths are integer tensors on any device.
namespace reel {

/// For each sample, [N]: minus the logarithm of the summed probability of all paths that spell its target, or infinity
/// if there is none. `ctc_loss` is the usual way to call it, and describes the arguments.
Tensor ctc_negative_log_likelihood(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                                   const Tensor& target_lengths, std::int64_t blank = 0);

struct CtcDecodeOptions {
  std::int64_t blank = 0;
  /// [N]. By default, every sample has all T frames.
  Tensor input_lengths{};
};

/// For each sample, the best class of each frame, with runs merged and then blanks dropped. `scores` may be logits,
/// probabilities or their logarithms, and [T, C] is one sample. Waits for the device.
std::vector<std::vector<std::int64_t>> ctc_greedy_decode(const Tensor& scores, const CtcDecodeOptions& options = {});

}  // namespace reel
