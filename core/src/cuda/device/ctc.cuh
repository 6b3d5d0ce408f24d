#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/ctc.h"

namespace reel::element {

constexpr int kCtcLanes = 32;
constexpr u32 kCtcAllLanes = ~0U;

inline i64 ctc_warp() { return thread_number<i64>() / kCtcLanes; }
inline int ctc_lane() { return threadIdx.x % kCtcLanes; }

template <class T>
inline T ctc_sum_of_lanes(T value) {
  for (int distance = kCtcLanes / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kCtcAllLanes, value, distance);
  return value;
}

/// A warp for each sample.
struct CtcPackKernel {
  CtcPacking packing;
  FaultSlot* fault_slot;

  void run() const {
    const i64 n = ctc_warp();
    if (n >= packing.batch) return;
    i64 start = 0;
    for (i64 i = ctc_lane(); packing.concatenated != 0 && i < n; i += kCtcLanes) start += packing.extent(i);
    const Fault fault = packing.pack_labels(n, ctc_sum_of_lanes(start), ctc_lane(), kCtcLanes);
    if (fault.message != 0) raise(fault_slot, fault);
    const bool valid = __all_sync(kCtcAllLanes, fault.message == 0);
    if (ctc_lane() == 0) packing.pack_header(n, valid);
  }
};

/// It uses no atomics, so it repeats bit for bit.
template <class Real>
struct CtcKernel {
  /// How many states a thread keeps in registers, with their scores loaded a frame ahead to hide the latency.
  static constexpr int kHeld = 4;

  CtcProblem<Real> problem;
  /// [N, 2, T, states]: the sweep forwards with each frame's own score, and the sweep backwards without it.
  Real* history;
  /// [N, 2, 2, states], for targets too long for shared memory.
  Real* spilled_rows;
  /// [N, capacity]: twice the next position of the same label, plus one at its first position.
  i32* links;
  /// If not null, marks the samples that a library has solved.
  i32* solved;

  bool is_solved(i64 n) const { return solved != nullptr && solved[n] != 0; }
  Real* history_row(i64 n, bool reversed, i64 t) const {
    return history + ((2 * n + reversed) * problem.frames + t) * problem.max_states();
  }

  /// For each sample, a block that sweeps forwards and, for the gradient, one that sweeps backwards and one that links.
  void sweeps() const {
    const i64 n = blockIdx.x;
    if (is_solved(n)) return;
    if (blockIdx.y < 2) {
      sweep(n, problem.sample(n), blockIdx.y == 1);
    } else {
      link(n, problem.sample(n));
    }
  }

  void sweep(i64 n, const CtcSample& sample, bool reversed) const {
    __shared__ Real shared_rows[2 * kHeld * kBlockThreads];
    const int states = sample.states();
    Real* before =
        states <= kHeld * kBlockThreads ? shared_rows : spilled_rows + (2 * n + reversed) * 2 * problem.max_states();
    Real* now = before + states;
    for (int s = threadIdx.x; s < states; s += kBlockThreads) before[s] = CtcSample::initial<Real>(s);

    const auto frame = [&](int step) { return reversed ? sample.frames - 1 - step : step; };
    CtcState held[kHeld];
    Real scores[kHeld];
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      const int s = threadIdx.x + k * kBlockThreads;
      if (s >= states || sample.frames <= 0) continue;
      held[k] = sample.state(s, reversed);
      scores[k] = problem.log_probs.at(frame(0), n, held[k].label);
    }
    __syncthreads();

    for (int step = 0; step < sample.frames; ++step) {
      Real* kept = problem.gradient.data != nullptr ? history_row(n, reversed, frame(step)) : nullptr;
      const auto advance = [&](int s, const CtcState& state, Real score) {
        const Real arrival = state.arrival(before, s);
        now[s] = arrival + score;
        if (kept != nullptr) kept[reversed ? states - 1 - s : s] = reversed ? arrival : arrival + score;
      };
#pragma unroll
      for (int k = 0; k < kHeld; ++k) {
        const int s = threadIdx.x + k * kBlockThreads;
        if (s >= states) continue;
        const Real score = scores[k];
        if (step + 1 < sample.frames) scores[k] = problem.log_probs.at(frame(step + 1), n, held[k].label);
        advance(s, held[k], score);
      }
      for (int s = threadIdx.x + kHeld * kBlockThreads; s < states; s += kBlockThreads) {
        const CtcState state = sample.state(s, reversed);
        advance(s, state, problem.log_probs.at(frame(step), n, state.label));
      }
      Real* const done = now;
      now = before;
      before = done;
      __syncthreads();
    }
    if (!reversed && threadIdx.x == 0) problem.losses[n] = sample.loss(before);
  }

  void link(i64 n, const CtcSample& sample) const {
    for (int i = threadIdx.x; i < sample.length; i += kBlockThreads) {
      const int label = sample.label(i);
      int next = i + 1;
      int previous = i - 1;
      while (next < sample.length && sample.label(next) != label) ++next;
      while (previous >= 0 && sample.label(previous) != label) --previous;
      links[n * problem.capacity + i] = 2 * next + (previous < 0);
    }
  }

  /// A warp for each frame of each sample. The gradient holds zeros, and this writes the classes of the target.
  void gradients() const {
    const i64 n = ctc_warp() / problem.frames;
    const i64 t = ctc_warp() % problem.frames;
    if (n >= problem.batch || is_solved(n)) return;
    const CtcSample sample = problem.sample(n);
    const Real loss = problem.losses[n];
    if (t >= sample.frames || loss == infinity()) return;
    const Real* alpha = history_row(n, false, t);
    const Real* beta = history_row(n, true, t);
    const auto posterior = [&](int s) { return ::exp(alpha[s] + beta[s] + loss); };

    Real on_blank = 0;
    for (int i = ctc_lane(); i <= sample.length; i += kCtcLanes) on_blank += posterior(2 * i);
    on_blank = ctc_sum_of_lanes(on_blank);
    if (ctc_lane() == 0) problem.gradient.at(t, n, sample.blank) = -on_blank;

    const i32* chain = links + n * problem.capacity;
    for (int first = ctc_lane(); first < sample.length; first += kCtcLanes) {
      if (chain[first] % 2 == 0) continue;
      Real on_label = 0;
      for (int i = first; i < sample.length; i = chain[i] / 2) on_label += posterior(2 * i + 1);
      problem.gradient.at(t, n, sample.label(first)) = -on_label;
    }
  }
};

}  // namespace reel::element
