#pragma once

#include "cuda/device/ctc.cuh"

namespace reel::element {

/// The kernels around cuDNN's CTC, which normalizes its input, holds probabilities in f32, and cannot be given empty
/// or infeasible targets. Only the device knows which samples those are, so cuDNN gets a harmless stand-in for each,
/// and `CtcKernel` then solves them.
struct CtcExchangeKernel : CtcKernel<f32> {
  /// Below this, a log-probability is too near the end of the range of f32.
  static constexpr f32 kLowest = -60;

  // cuDNN's operands, all contiguous.
  f32* logits;
  i32* labels;
  i32* label_lengths;
  i32* input_lengths;
  f32* costs;
  f32* logit_gradient;
  /// [T, N]: the logarithm of each frame's total, or NaN for a frame that cuDNN cannot take.
  f32* totals;

  static bool suits(const CtcSample& sample) {
    int needed = sample.length;
    for (int i = 1; i < sample.length; ++i) needed += sample.label(i) == sample.label(i - 1);
    return sample.length > 0 && needed <= sample.frames;
  }

  /// One block.
  void give_labels() const {
    for (i64 n = threadIdx.x; n < problem.batch; n += kBlockThreads) {
      const CtcSample sample = problem.sample(n);
      solved[n] = suits(sample);
      label_lengths[n] = solved[n] != 0 ? sample.length : 1;
      input_lengths[n] = solved[n] != 0 ? sample.frames : problem.frames;
    }
    __syncthreads();
    i64 start = 0;
    for (i64 n = 0; n < problem.batch; start += label_lengths[n++]) {
      for (int i = threadIdx.x; i < label_lengths[n]; i += kBlockThreads) {
        labels[start + i] = solved[n] != 0 ? problem.sample(n).label(i) : 1;
      }
    }
  }

  /// A warp for each frame of each sample.
  void give_logits() const {
    const i64 row = ctc_warp();
    const i64 t = row / problem.batch;
    const i64 n = row % problem.batch;
    if (t >= problem.frames) return;
    // Scores that are not log-probabilities may overflow here, and then count as unsuitable too.
    f32 sum = 0;
    for (i64 c = ctc_lane(); c < problem.classes; c += kCtcLanes) sum += ::exp(problem.log_probs.at(t, n, c));
    const f32 total = ::log(ctc_sum_of_lanes(sum));
    bool in_range = total > kLowest && t < problem.sample(n).frames;
    for (i64 c = ctc_lane(); c < problem.classes; c += kCtcLanes)
      in_range &= problem.log_probs.at(t, n, c) - total > kLowest;
    in_range = __all_sync(kCtcAllLanes, in_range);
    for (i64 c = ctc_lane(); c < problem.classes; c += kCtcLanes) {
      logits[row * problem.classes + c] = in_range ? problem.log_probs.at(t, n, c) - total : 0;
    }
    if (ctc_lane() == 0) totals[row] = in_range ? total : not_a_number();
  }

  /// A block for each sample. It takes the normalization back out of the cost and the gradient.
  void take_results() const {
    const i64 n = blockIdx.x;
    const i64 frames = problem.sample(n).frames;
    f32 total = 0;
    for (i64 t = ctc_lane(); t < frames; t += kCtcLanes) total += totals[t * problem.batch + n];
    const f32 loss = costs[n] - ctc_sum_of_lanes(total);
    const auto each_score = [&](auto visit) {
      for (i64 i = threadIdx.x; i < frames * problem.classes; i += kBlockThreads) {
        const i64 t = i / problem.classes;
        const i64 c = i % problem.classes;
        const i64 offset = (t * problem.batch + n) * problem.classes + c;
        visit(t, c, logit_gradient[offset] - ::exp(logits[offset]));
      }
    };

    bool sound = solved[n] != 0 && ::isfinite(loss);
    each_score([&](i64 /*t*/, i64 /*c*/, f32 slope) { sound &= ::isfinite(slope); });
    sound = __syncthreads_and(sound);
    if (threadIdx.x == 0) {
      solved[n] = sound;
      problem.losses[n] = loss;
    }
    if (!sound || problem.gradient.data == nullptr) return;
    each_score([&](i64 t, i64 c, f32 slope) { problem.gradient.at(t, n, c) = slope; });
  }
};

}  // namespace reel::element
