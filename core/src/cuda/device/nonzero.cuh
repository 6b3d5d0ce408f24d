#pragma once

#include "cuda/device/block_scan.cuh"

namespace reel::element {

/// A block takes a tile of the mask, and a thread 16 neighbours. The walk's operands are the mask's coordinates.
template <class Index, int kRank, int kDims, bool kIsAligned>
struct NonzeroKernel {
  static constexpr int kItems = 16;
  static constexpr int kTile = kItems * kBlockThreads;

  const u8* mask;
  /// The counts for `count`, and their running totals for `locate`.
  i64* tallies;
  i64* coordinates;
  Walk<Index, kRank, kDims> walk;

  /// A bit for each of this thread's elements.
  u32 flags() const {
    const Index first = thread_number<Index>() * kItems;
    const auto count = static_cast<Index>(walk.count);
    Pack<u8, kItems> pack;
    if (kIsAligned && first + kItems <= count) {
      pack = *reinterpret_cast<const Pack<u8, kItems>*>(mask + first);
    } else {
#pragma unroll
      for (int i = 0; i < kItems; ++i) pack.lanes[i] = first + i < count ? mask[first + i] : 0;
    }
    u32 bits = 0;
#pragma unroll
    for (int i = 0; i < kItems; ++i) bits |= pack.lanes[i] != 0 ? 1U << i : 0;
    return bits;
  }

  void count() const {
    const u32 total = block::scan(RunningSum<u32>{static_cast<u32>(__popc(flags()))}).total.value;
    if (threadIdx.x == 0) tallies[blockIdx.x] = total;
  }

  /// The tile's hits are listed first, so that neighbouring threads write neighbouring rows.
  void locate() const {
    __shared__ unsigned short hits[kTile];
    u32 bits = flags();
    const auto scanned = block::scan(RunningSum<u32>{static_cast<u32>(__popc(bits))});
    for (u32 next = scanned.before.value; bits != 0; bits &= bits - 1)
      hits[next++] = threadIdx.x * kItems + __ffs(bits) - 1;
    __syncthreads();
    constexpr int kPack = kDims % 2 == 0 ? 2 : 1;
    i64* rows = coordinates + (tallies[blockIdx.x] - scanned.total.value) * kDims;
    for (u32 hit = threadIdx.x; hit < scanned.total.value; hit += kBlockThreads) {
      Index place[kDims];
      walk.locate(static_cast<Index>(blockIdx.x) * kTile + hits[hit], place);
#pragma unroll
      for (int dim = 0; dim < kDims; dim += kPack) {
        Pack<i64, kPack> pack;
#pragma unroll
        for (int i = 0; i < kPack; ++i) pack.lanes[i] = place[dim + i];
        *reinterpret_cast<Pack<i64, kPack>*>(rows + hit * kDims + dim) = pack;
      }
    }
  }
};

}  // namespace reel::element
