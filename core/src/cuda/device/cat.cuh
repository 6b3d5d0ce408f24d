#pragma once

#include "cuda/device/walk.cuh"

namespace reel::element {

/// Copies many parts in one launch, in units of `kBytes`. Each block finds its part.
template <class Index, int kBytes, int kItems, int kMaxParts>
struct CatKernel {
  using Unit = Pack<u8, kBytes>;

  struct Part {
    i64 first_block;
    const Unit* source;
    Unit* target;
    /// Over the source and the target.
    Walk<Index, 2, 2> walk;
  };

  i64 part_count;
  Part parts[kMaxParts];

  void run() const {
    int low = 0;
    for (int high = static_cast<int>(part_count); high - low > 1;) {
      const int middle = (low + high) / 2;
      (parts[middle].first_block <= blockIdx.x ? low : high) = middle;
    }
    const Part& part = parts[low];
    const auto count = static_cast<Index>(part.walk.count);
    const Index first = static_cast<Index>(blockIdx.x - part.first_block) * (kBlockThreads * kItems) + threadIdx.x;
    Unit units[kItems];
    Index places[kItems][2];
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      part.walk.locate(min(first + i * kBlockThreads, count - 1), places[i]);
      units[i] = part.source[places[i][0]];
    }
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (first + i * kBlockThreads < count) part.target[places[i][1]] = units[i];
    }
  }
};

}  // namespace reel::element
