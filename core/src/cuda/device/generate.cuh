#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/sequences.h"

namespace reel::element {

/// A thread's `kWidth` elements of a sequence, from `position`, which is a multiple of four.
template <Sequence kSequence, class T, int kWidth>
inline Pack<T, kWidth> generate_pack(i64 position, u64 seed, u64 draw) {
  Pack<T, kWidth> pack;
#pragma unroll
  for (int quad = 0; quad < kWidth / 4; ++quad) {
    const Quad<T> values = generate_quad<kSequence, T>(position / 4 + quad, seed, draw);
#pragma unroll
    for (int i = 0; i < 4; ++i) pack.lanes[4 * quad + i] = values.lanes[i];
  }
  return pack;
}

/// Writes as much of `pack` as `room` allows.
template <class T, int kWidth>
inline void store_generated(T* output, const Pack<T, kWidth>& pack, i64 room) {
  if (room >= kWidth) {
    *reinterpret_cast<Pack<T, kWidth>*>(output) = pack;
    return;
  }
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    if (i < room) output[i] = pack.lanes[i];
  }
}

template <class T, int kSequence, int kWidth>
struct GenerateKernel {
  Argument seed;
  Argument draw;
  T* output;
  i64 count;

  void run() const {
    const i64 position = thread_number<i64>() * kWidth;
    if (position >= count) return;
    const auto pack =
        generate_pack<static_cast<Sequence>(kSequence), T, kWidth>(position, seed.number<u64>(), draw.number<u64>());
    store_generated(output + position, pack, count - position);
  }
};

/// The input and output are dense and aligned.
template <class T, class Real, int kWidth>
struct DropoutKernel {
  const T* input;
  Argument seed;
  Argument draw;
  Argument p;
  Argument scale;
  T* output;
  i64 count;

  void run() const {
    const i64 position = thread_number<i64>() * kWidth;
    if (position >= count) return;
    Pack<T, kWidth> pack;
    if (position + kWidth <= count) {
      pack = *reinterpret_cast<const Pack<T, kWidth>*>(input + position);
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) pack.lanes[i] = input[position + i < count ? position + i : position];
    }
    // The load is in flight while these are drawn.
    const auto draws = generate_pack<Sequence::uniform, f32, kWidth>(position, seed.number<u64>(), draw.number<u64>());
    const auto threshold = static_cast<f32>(p.number<f64>());
    const auto factor = static_cast<Real>(scale.number<f64>());
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      pack.lanes[i] = convert<T>(convert<Real>(pack.lanes[i]) * (draws.lanes[i] >= threshold ? factor : 0));
    }
    store_generated(output + position, pack, count - position);
  }
};

}  // namespace reel::element
