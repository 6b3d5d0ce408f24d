#pragma once

#include "cuda/device/walk.cuh"

// Merging the reducers of a block's threads. Every thread must call these, and the first lane is left with the whole.
// The count of lanes is a power of two.
namespace reel::element {

/// Applies `move` to each word of `state`.
template <class State, class Move>
inline State shuffled(const State& state, Move move) {
  struct Words {
    u32 words[sizeof(State) / 4];
  };
  Words moved = bit_cast<Words>(state);
#pragma unroll
  for (u32& word : moved.words) word = move(word);
  return bit_cast<State>(moved);
}

template <class State>
inline State shuffle_down(const State& state, unsigned distance) {
  return shuffled(state, [=](u32 word) { return __shfl_down_sync(~0U, word, distance); });
}

template <class State>
inline State shuffle_from(const State& state, unsigned lane) {
  return shuffled(state, [=](u32 word) { return __shfl_sync(~0U, word, lane); });
}

/// For lanes along x.
template <class Reducer, int kCount>
inline void merge_along_x(Reducer (&reducers)[kCount]) {
  constexpr unsigned kWarp = 32;
  for (unsigned half = min(blockDim.x, kWarp) / 2; half > 0; half /= 2) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) reducers[i].merge(shuffle_down(reducers[i], half));
  }
  if (blockDim.x <= kWarp) return;
  __shared__ Reducer shared[kCount][kBlockThreads / kWarp];
  const unsigned warp = (threadIdx.y * blockDim.x + threadIdx.x) / kWarp;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    if (threadIdx.x % kWarp == 0) shared[i][warp] = reducers[i];
  }
  __syncthreads();
  for (unsigned other = 1; threadIdx.x == 0 && other < blockDim.x / kWarp; ++other) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) reducers[i].merge(shared[i][warp + other]);
  }
}

/// For lanes along y.
template <class Reducer, int kCount>
inline void merge_along_y(Reducer (&reducers)[kCount]) {
  // Large states go in two groups, to stay within the shared memory that a block gets without asking.
  constexpr int kGroup = kCount * sizeof(Reducer) > 128 ? kCount / 2 : kCount;
  __shared__ Reducer shared[kGroup][kBlockThreads];
  const unsigned lane = threadIdx.y;
  const unsigned thread = lane * blockDim.x + threadIdx.x;
#pragma unroll
  for (int first = 0; first < kCount; first += kGroup) {
    if (first > 0) __syncthreads();
    // Each round writes where no earlier round read, so one barrier a round is enough.
    for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
#pragma unroll
      for (int i = 0; i < kGroup; ++i) {
        if (lane >= half && lane < 2 * half) shared[i][thread] = reducers[first + i];
      }
      __syncthreads();
#pragma unroll
      for (int i = 0; i < kGroup; ++i) {
        if (lane < half) reducers[first + i].merge(shared[i][thread + half * blockDim.x]);
      }
    }
  }
}

}  // namespace reel::element
