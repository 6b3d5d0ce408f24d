#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/primitives.h"

namespace reel::element {

/// A warp for each row. The walk is over the rows; its operands are the mask and the query's number.
template <class Mask, class T, class Wide, class Index, int kRank, int kWidth>
struct AttentionBiasKernel {
  const Mask* mask;
  T* bias;
  i64 keys, key_stride, width, is_causal;
  Walk<Index, kRank, 2> rows;

  void run() const {
    const Index row = thread_number<u64>() / 32;
    if (row >= static_cast<Index>(rows.count)) return;
    Index offsets[2];
    rows.locate(row, offsets);
    const auto visible = static_cast<Index>(is_causal != 0 ? min(keys, static_cast<i64>(offsets[1]) + 1) : keys);
    const auto load = [&](Index key) {
      Pack<Mask, kWidth> given{};
      if (key < visible) given = *reinterpret_cast<const Pack<Mask, kWidth>*>(mask + offsets[0] + key * key_stride);
      Pack<Wide, kWidth> entries;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        const Wide entry = convert<Wide>(given.lanes[i]);
        const bool is_hidden = key + i >= visible || (kSame<Mask, boolean> && entry == 0);
        entries.lanes[i] = is_hidden ? -infinity() : kSame<Mask, boolean> ? 0 : entry;
      }
      return entries;
    };

    Wide top = kSame<Mask, boolean> ? 0 : -infinity();
#pragma unroll 4
    for (Index key = threadIdx.x % 32 * kWidth; !kSame<Mask, boolean> && key < visible; key += 32 * kWidth) {
      for (const Wide entry : load(key).lanes) top = maximum(top, entry);
    }
    for (int distance = 16; distance > 0; distance /= 2) top = maximum(top, __shfl_xor_sync(~0U, top, distance));
    if (top == -infinity()) top = 0;
#pragma unroll 4
    for (Index key = threadIdx.x % 32 * kWidth; key < static_cast<Index>(width); key += 32 * kWidth) {
      const Pack<Wide, kWidth> entries = load(key);
      Pack<T, kWidth> shifted;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) shifted.lanes[i] = convert<T>(key + i < keys ? entries.lanes[i] - top : 0);
      *reinterpret_cast<Pack<T, kWidth>*>(bias + row * static_cast<Index>(width) + key) = shifted;
    }
  }
};

/// Follows cuDNN's forward pass, which promises nothing for a query that sees no key. A thread takes a query, and
/// reads its bias only as far as the first key that it sees. The walk's operands are the bias, output and logarithms.
template <class T, class Index, int kRank>
struct BlindQueryKernel {
  const T* bias;
  T* output;
  f32* log_sum_exp;
  i64 keys, width;
  Walk<Index, kRank, 3> queries;

  void run() const {
    const auto query = thread_number<Index>();
    if (query >= static_cast<Index>(queries.count)) return;
    Index offsets[3];
    queries.locate(query, offsets);
    // An ordinary result needs no look at the bias. cuDNN may stand 0 or a huge number in for -inf.
    const f32 logarithm = log_sum_exp[offsets[2]];
    if (logarithm != 0 && fabsf(logarithm) < 1e4F) return;
    for (i64 key = 0; key < keys; ++key) {
      if (convert<f32>(bias[offsets[0] + key]) != -infinity()) return;
    }
    log_sum_exp[offsets[2]] = infinity();
    for (i64 i = 0; i < width; ++i) output[offsets[1] + i] = convert<T>(0.0F);
  }
};

}  // namespace reel::element
