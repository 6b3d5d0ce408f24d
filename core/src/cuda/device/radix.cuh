#pragma once

#include "cuda/device/block_scan.cuh"
#include "kernels/ordering.h"

// What the sorting kernels share. Keys are taken a byte at a time, so a block has one thread for each digit.
namespace reel::element::radix {

constexpr int kDigits = 256;
static_assert(kDigits == kBlockThreads);
constexpr int kItems = 16;
constexpr int kTileElements = kItems * kBlockThreads;

template <class T>
inline u32 digit_of(T x, int pass, bool descending) {
  return static_cast<u32>(sort_key(x, descending) >> (8 * pass)) % kDigits;
}

/// A block's share of up to `kTileElements` elements. Each warp has a stretch of it, dealt out to its lanes.
struct Tile {
  int count;
  /// How many each thread holds. Slots from `count` on are padding.
  int items;

  explicit Tile(int elements) : count(elements), items((elements + kBlockThreads - 1) / kBlockThreads) {}

  int slot(int item) const { return (block::warp() * items + item) * block::kLanes + block::lane(); }

  /// Calls `body(item, slot)` for this thread's elements.
  template <class Body>
  void each(Body body) const {
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      if (item < items && slot(item) < count) body(item, slot(item));
    }
  }
};

/// The lanes that have the same digit. Eight votes take less time than the instruction that matches.
inline u32 peers_of(u32 digit) {
  u32 peers = block::kAllLanes;
#pragma unroll
  for (u32 bit = 1; bit < kDigits; bit *= 2) {
    const bool set = (digit & bit) != 0;
    peers &= __ballot_sync(block::kAllLanes, set) ^ (set ? 0 : block::kAllLanes);
  }
  return peers;
}

/// The elements of a tile with the digit that is this thread's number, once they are in order.
struct Bucket {
  u32 start;
  u32 count;
};

/// Finds the slots that put the tile stably in order of `digit(item)`. `counted(count)` hears of the size of this
/// thread's bucket as soon as that is known. The last bucket includes the padding.
template <class Digit, class Counted>
inline Bucket rank(const Tile& tile, u32 (&ranks)[kItems], Digit digit, Counted counted) {
  __shared__ u32 counts[block::kWarps][kDigits];
  u32* own = counts[block::warp()];
#pragma unroll
  for (int i = 0; i < kDigits; i += block::kLanes) own[i + block::lane()] = 0;
  __syncwarp();

#pragma unroll
  for (int item = 0; item < kItems; ++item) {
    if (item >= tile.items) continue;
    const u32 chosen = tile.slot(item) < tile.count ? digit(item) : kDigits - 1;
    const u32 peers = peers_of(chosen);
    const int leader = 31 - __clz(peers);
    const u32 ahead = __popc(peers & ((1U << block::lane()) - 1));
    u32 earlier = 0;
    if (block::lane() == leader) earlier = atomicAdd(&own[chosen], ahead + 1);
    ranks[item] = (__shfl_sync(block::kAllLanes, earlier, leader) + ahead) * kDigits + chosen;
  }
  __syncthreads();

  u32 starts[block::kWarps];
  u32 count = 0;
#pragma unroll
  for (int warp = 0; warp < block::kWarps; ++warp) {
    starts[warp] = count;
    count += counts[warp][threadIdx.x];
  }
  counted(count);
  const u32 start = block::sum_before(count);
#pragma unroll
  for (int warp = 0; warp < block::kWarps; ++warp) counts[warp][threadIdx.x] = start + starts[warp];
  __syncthreads();
  tile.each([&](int item, int) { ranks[item] = ranks[item] / kDigits + own[ranks[item] % kDigits]; });
  __syncwarp();
  return {start, count};
}

}  // namespace reel::element::radix
