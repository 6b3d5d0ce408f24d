#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/reducers.h"

namespace reel::element {

/// A block is a grid of results by lanes; the lanes of a result share its elements. Whichever of the two is contiguous
/// in memory runs along x (`kLanesAlongX`) and is read in packs. A long reduction is also split over gridDim.y, and
/// `finish_parts` then merges the parts. No step uses atomics, so the result repeats bit for bit.
template <class Reducer, class In, class Out, class Index, int kKeptRank, int kReducedRank, int kWidth,
          bool kLanesAlongX>
struct ReduceKernel {
  static constexpr int kResults = kLanesAlongX ? 1 : kWidth;
  static constexpr int kSteps = kLanesAlongX ? kWidth : 1;

  const In* input;
  Out* output;
  Reducer* partials;
  i64 parts;
  Walk<Index, kKeptRank, 2> kept;
  Walk<Index, kReducedRank, 1> reduced;

  void run() const {
    const unsigned lanes = kLanesAlongX ? blockDim.x : blockDim.y;
    const unsigned lane = kLanesAlongX ? threadIdx.x : threadIdx.y;
    const Index slot =
        static_cast<Index>(blockIdx.x) * (kBlockThreads / lanes) + (kLanesAlongX ? threadIdx.y : threadIdx.x);
    const Index first = slot * kResults;
    const bool active = first < static_cast<Index>(kept.count);
    Index origin[2];
    kept.locate(first, origin);

    Reducer reducers[kResults];
#pragma unroll
    for (int i = 0; i < kResults; ++i) reducers[i] = Reducer::start();
    const Index end = active ? static_cast<Index>(reduced.count) / kSteps * kSteps : 0;
    // Only a single contiguous run can end in less than a pack.
    for (Index position = end + lane; kSteps > 1 && active && blockIdx.y == 0 && position < reduced.count;
         position += lanes) {
      reducers[0].take(convert<typename Reducer::Value>(input[origin[0] + position]), position);
    }
#pragma unroll 4
    for (Index position = (blockIdx.y * lanes + lane) * kSteps; position < end;
         position += gridDim.y * lanes * kSteps) {
      Index offset[1];
      reduced.locate(position, offset);
      const auto pack = *reinterpret_cast<const Pack<In, kWidth>*>(input + origin[0] + offset[0]);
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        reducers[i % kResults].take(convert<typename Reducer::Value>(pack.lanes[i]), position + i % kSteps);
      }
    }

    merge_lanes(reducers, lane, lanes, kLanesAlongX ? 1 : blockDim.x);
    if (!active || lane != 0) return;
#pragma unroll
    for (int i = 0; i < kResults; ++i) {
      if (parts > 1) {
        partials[(first + i) * parts + blockIdx.y] = reducers[i];
      } else {
        output[origin[1] + i * static_cast<Index>(kept.strides[1][0])] =
            convert<Out>(reducers[i].finish(reduced.count));
      }
    }
  }

  /// One warp for each result.
  void finish_parts() const {
    const Index result = static_cast<Index>(blockIdx.x) * blockDim.y + threadIdx.y;
    const bool active = result < static_cast<Index>(kept.count);
    Reducer reducer[1] = {Reducer::start()};
    for (i64 part = threadIdx.x; active && part < parts; part += blockDim.x)
      reducer[0].merge(partials[result * parts + part]);
    merge_lanes(reducer, threadIdx.x, blockDim.x, 1);
    if (!active || threadIdx.x != 0) return;
    Index origin[2];
    kept.locate(result, origin);
    output[origin[1]] = convert<Out>(reducer[0].finish(reduced.count));
  }

  /// Leaves the whole in lane 0. `lanes` is a power of two, and neighbouring lanes are `pitch` threads apart.
  template <int kCount>
  static void merge_lanes(Reducer (&reducers)[kCount], unsigned lane, unsigned lanes, unsigned pitch) {
    __shared__ Reducer shared[kCount][kBlockThreads];
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    // Each round's writers are lanes that no earlier round read, so one barrier a round is enough.
    for (unsigned half = lanes / 2; half > 0; half /= 2) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if (lane >= half && lane < 2 * half) shared[i][thread] = reducers[i];
      }
      __syncthreads();
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if (lane < half) reducers[i].merge(shared[i][thread + half * pitch]);
      }
    }
  }
};

}  // namespace reel::element
