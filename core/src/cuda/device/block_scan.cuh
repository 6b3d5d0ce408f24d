#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/combiners.h"

// Scans over the threads of a block, of any state with `start()` and `then(later)`.
namespace reel::element::block {

constexpr int kLanes = 32;
constexpr int kWarps = kBlockThreads / kLanes;
constexpr u32 kAllLanes = ~0U;

inline int lane() { return static_cast<int>(threadIdx.x % kLanes); }
inline int warp() { return static_cast<int>(threadIdx.x / kLanes); }

template <class State>
struct Words {
  static constexpr int kCount = sizeof(State) / 4;
  u32 words[kCount];
};

template <class State>
inline State from_lane(const State& state, int source) {
  auto all = bit_cast<Words<State>>(state);
#pragma unroll
  for (u32& word : all.words) word = __shfl_sync(kAllLanes, word, source);
  return bit_cast<State>(all);
}

template <class State>
inline State from_earlier_lane(const State& state, int distance) {
  auto all = bit_cast<Words<State>>(state);
#pragma unroll
  for (u32& word : all.words) word = __shfl_up_sync(kAllLanes, word, distance);
  return bit_cast<State>(all);
}

/// This lane's state, joined to those of the `reach` lanes before it.
template <class State>
inline State warp_scan(State state, int reach) {
#pragma unroll
  for (int distance = 1; distance < kLanes; distance *= 2) {
    const State earlier = from_earlier_lane(state, distance);
    if (distance <= reach) state = earlier.then(state);
  }
  return state;
}

template <class State>
struct Scanned {
  State before;
  State total;
};

/// What comes before this thread, and the whole. All threads must call it.
template <class State>
inline Scanned<State> scan(const State& state) {
  __shared__ State totals[kWarps];
  const State through = warp_scan(state, lane());
  const State within = from_earlier_lane(through, 1);
  if (lane() == kLanes - 1) totals[warp()] = through;
  __syncthreads();
  Scanned<State> result{State::start(), State::start()};
#pragma unroll
  for (int other = 0; other < kWarps; ++other) {
    if (other == warp()) result.before = lane() == 0 ? result.total : result.total.then(within);
    result.total = result.total.then(totals[other]);
  }
  __syncthreads();
  return result;
}

template <class Count>
inline Count sum_before(Count count) {
  return scan(RunningSum<Count>{count}).before.value;
}

}  // namespace reel::element::block
