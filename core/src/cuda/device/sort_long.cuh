#pragma once

#include "cuda/device/radix.cuh"

namespace reel::element {

/// A radix sort of rows that span many tiles. `count` tallies the digits of every pass in one reading. Each `move`
/// then reads and writes the elements once: a tile learns where its buckets go by looking back at the tiles before it,
/// which have started, since blocks start in order (Adinets and Merrill's Onesweep).
template <class T, class Position>
struct LongSortKernel {
  /// The top bits of a bucket's status say what the rest counts: its own tile, or its row up to and with that tile.
  static constexpr Position kOwn = Position{1} << (8 * sizeof(Position) - 2);
  static constexpr Position kRunning = 2 * kOwn;
  static constexpr int kTilesPerCount = 4;

  const T* values;
  /// Null in the first pass.
  const Position* origins;
  T* moved_values;
  /// i64 in the last pass, and `Position`s before it.
  void* moved_origins;
  /// [rows, passes, digits], and [rows, tiles, digits] for this pass. Both start as zeros.
  Position* totals;
  volatile Position* statuses;
  i64 length;
  /// How many of each row this pass writes.
  i64 wanted;
  i64 blocks_per_row;
  i64 pass;
  i64 passes;
  i64 descending;

  void count() const {
    __shared__ u32 histograms[sizeof(T)][radix::kDigits];
    const i64 row = blockIdx.x / static_cast<u32>(blocks_per_row);
    for (auto& histogram : histograms) histogram[threadIdx.x] = 0;
    __syncthreads();
    for (int part = 0; part < kTilesPerCount; ++part) {
      const i64 start = ((blockIdx.x - row * blocks_per_row) * kTilesPerCount + part) * radix::kTileElements;
      if (start >= length) break;
      const radix::Tile tile(static_cast<int>(min(i64{radix::kTileElements}, length - start)));
      T held[radix::kItems];
      tile.each([&](int item, int slot) { held[item] = values[row * length + start + slot]; });
      tile.each([&](int item, int) {
#pragma unroll
        for (int each = 0; each < sizeof(T); ++each) {
          if (each < passes) atomicAdd(&histograms[each][radix::digit_of(held[item], each, descending != 0)], 1U);
        }
      });
    }
    __syncthreads();
    for (int each = 0; each < passes; ++each) {
      atomicAdd(&totals[(row * passes + each) * radix::kDigits + threadIdx.x], Position{histograms[each][threadIdx.x]});
    }
  }

  /// How many elements with this thread's digit the `earlier` tiles of the row have. Several statuses are read at
  /// once, because each takes a trip to the L2 cache.
  static Position look_back(const volatile Position* own, int earlier) {
    constexpr int kWindow = 4;
    Position sum = 0;
    for (int back = 1;; back += kWindow) {
      Position window[kWindow];
#pragma unroll
      for (int i = 0; i < kWindow; ++i) window[i] = back + i <= earlier ? own[-(back + i) * radix::kDigits] : kRunning;
#pragma unroll
      for (int i = 0; i < kWindow; ++i) {
        while (window[i] == 0) window[i] = own[-(back + i) * radix::kDigits];
        sum += window[i] % kOwn;
        if (window[i] >= kRunning) return sum;
      }
    }
  }

  void move() const {
    // The tile is put in order here first, so that neighbouring threads write to neighbouring places.
    __shared__ union {
      T values[radix::kTileElements];
      Position origins[radix::kTileElements];
    } ordered;
    __shared__ Position shifts[radix::kDigits];
    const i64 row = blockIdx.x / static_cast<u32>(blocks_per_row);
    const auto part = static_cast<int>(blockIdx.x - row * blocks_per_row);
    const i64 start = i64{part} * radix::kTileElements;
    const radix::Tile tile(static_cast<int>(min(i64{radix::kTileElements}, length - start)));
    const auto digit_of = [&](T x) { return radix::digit_of(x, static_cast<int>(pass), descending != 0); };

    T held[radix::kItems];
    tile.each([&](int item, int slot) { held[item] = values[row * length + start + slot]; });
    const Position total = totals[(row * passes + pass) * radix::kDigits + threadIdx.x];
    // Only a row's last tile has padding, and nothing reads its status.
    volatile Position* status = statuses + i64{blockIdx.x} * radix::kDigits + threadIdx.x;
    u32 ranks[radix::kItems];
    const radix::Bucket bucket = radix::rank(
        tile, ranks, [&](int item) { return digit_of(held[item]); }, [&](u32 count) { *status = kOwn + count; });
    tile.each([&](int item, int) { ordered.values[ranks[item]] = held[item]; });

    Position held_origins[radix::kItems];
    tile.each([&](int item, int slot) {
      held_origins[item] = origins != nullptr ? origins[row * length + start + slot] : start + slot;
    });
    const Position earlier = look_back(status, part);
    *status = kRunning + earlier + bucket.count;
    shifts[threadIdx.x] = block::sum_before(total) + earlier - bucket.start;
    __syncthreads();

    Position places[radix::kItems];
    tile.each([&](int item, int slot) {
      const T value = ordered.values[slot];
      places[item] = shifts[digit_of(value)] + slot;
      if (places[item] < static_cast<Position>(wanted)) moved_values[row * wanted + places[item]] = value;
    });
    __syncthreads();
    tile.each([&](int item, int) { ordered.origins[ranks[item]] = held_origins[item]; });
    __syncthreads();
    tile.each([&](int item, int slot) {
      if (places[item] >= static_cast<Position>(wanted)) return;
      if (pass + 1 == passes) {
        static_cast<i64*>(moved_origins)[row * wanted + places[item]] = ordered.origins[slot];
      } else {
        static_cast<Position*>(moved_origins)[row * wanted + places[item]] = ordered.origins[slot];
      }
    });
  }
};

}  // namespace reel::element
