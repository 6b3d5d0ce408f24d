#pragma once

#include "cuda/device/cursor.cuh"
#include "cuda/device/merge.cuh"
#include "kernels/reducers.h"

namespace reel::element {

/// Reduces each of the `kTerms` results of a formula. The first output is an `Out`, and any others are `Other`s.
///
/// A block is a grid of results by lanes; the lanes of a result share its elements. Whichever of the two is contiguous
/// in memory runs along x (`kLanesAlongX`) and is read in packs. A long reduction is also split over gridDim.y, and
/// `finish_parts` then merges the parts. No step uses atomics, so the result repeats bit for bit.
/// With `kPeels`, the runs of the one input start anywhere, so each has a head that comes before its first whole pack.
template <class Reducer, class T, class Out, class Other, class Index, int kInputs, int kTerms, int kKeptRank,
          int kReducedRank, int kWidth, bool kLanesAlongX, int kUnroll, bool kPeels>
struct ReduceKernel {
  /// A pack is either the same step of `kResults` results, or `kSteps` steps of one.
  static constexpr int kResults = kLanesAlongX ? 1 : kWidth;
  static constexpr int kSteps = kLanesAlongX ? kWidth : 1;
  using Reducers = Reducer[kResults * kTerms];
  using Origins = Index[kInputs + 1];
  using Terms = Computed<T, kWidth, kTerms>;

  Argument inputs[kInputs];
  void* outputs[kTerms * Reducer::kResults];
  Reducer* partials;
  i64 parts;
  i64 divisor;
  Walk<Index, kKeptRank, kInputs + 1> kept;
  Walk<Index, kReducedRank, kInputs> reduced;

  template <class Body>
  void run(Body body) const {
    const unsigned lanes = kLanesAlongX ? blockDim.x : blockDim.y;
    const unsigned lane = kLanesAlongX ? threadIdx.x : threadIdx.y;
    const Index slot = kLanesAlongX ? static_cast<Index>(blockIdx.x) * blockDim.y + threadIdx.y
                                    : static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x;
    const Index first = slot * kResults;
    const bool active = first < static_cast<Index>(kept.count);
    Origins origins;
    kept.locate(active ? first : 0, origins);

    Reducers reducers;
#pragma unroll
    for (Reducer& reducer : reducers) reducer = Reducer::start();
    const Index count = active ? static_cast<Index>(reduced.count) : 0;
    const Index head = kPeels ? min(count, (kSteps - origins[0] % kSteps) % kSteps) : 0;
    const Index end = head + (count - head) / kSteps * kSteps;
    const Index stride = gridDim.y * lanes * kSteps;
    Index position = head + (blockIdx.y * lanes + lane) * kSteps;
    if constexpr (kPeels) {
      // The first lanes each take one element of the head or the tail, whose load is in flight with the packs'.
      const Index edge = lane < head ? lane : end + lane - head;
      const bool has_edge = blockIdx.y == 0 && edge < count;
      const Terms terms = compute(body, origins, has_edge ? edge : 0, 1);
      take_packs<kUnroll>(body, origins, position, stride, end, reducers);
      Reducers edges;
#pragma unroll
      for (Reducer& reducer : edges) reducer = Reducer::start();
      take(terms, edge, has_edge ? 1 : 0, edges);
#pragma unroll
      for (int term = 0; term < kTerms; ++term) reducers[term].merge(edges[term]);
    } else {
      take_packs<kUnroll>(body, origins, position, stride, end, reducers);
      // Only a single contiguous run can end in less than a pack, which falls to the lane whose turn it is.
      if (kSteps > 1 && kReducedRank == 1 && position < count) {
        const auto valid = static_cast<int>(count - position);
        take(compute(body, origins, position, valid), position, valid, reducers);
      }
    }

    if constexpr (kLanesAlongX) {
      merge_along_x(reducers);
    } else {
      merge_along_y(reducers);
    }
    if (!active || lane != 0) return;
#pragma unroll
    for (int i = 0; i < kResults * kTerms; ++i) {
      if (parts > 1) {
        partials[(static_cast<i64>(first) * kTerms + i) * parts + blockIdx.y] = reducers[i];
      } else {
        finish(reducers[i], i % kTerms, origins[kInputs] + i / kTerms * static_cast<Index>(kept.strides[kInputs][0]));
      }
    }
  }

  /// The lanes along x share the parts of one result.
  void finish_parts() const {
    const Index result = static_cast<Index>(blockIdx.x) * blockDim.y + threadIdx.y;
    const unsigned count = result < static_cast<Index>(kept.count) ? static_cast<unsigned>(parts) : 0;
    Reducer reducers[kTerms];
#pragma unroll
    for (int term = 0; term < kTerms; ++term) {
      const Reducer* own = partials + (static_cast<i64>(result) * kTerms + term) * parts;
      reducers[term] = Reducer::start();
#pragma unroll 4
      for (unsigned part = threadIdx.x; part < count; part += blockDim.x) reducers[term].merge(Reducer(own[part]));
    }
    merge_along_x(reducers);
    if (count == 0 || threadIdx.x != 0) return;
    Origins origins;
    kept.locate(result, origins);
#pragma unroll
    for (int term = 0; term < kTerms; ++term) finish(reducers[term], term, origins[kInputs]);
  }

  /// Keeps `kPacks` loads in flight while there are that many, then half as many, and so on.
  template <int kPacks, class Body>
  void take_packs(Body body, const Origins& origins, Index& position, Index stride, Index end,
                  Reducers& reducers) const {
#pragma unroll 1
    while (position + (kPacks - 1) * stride < end) {
      Terms terms[kPacks];
#pragma unroll
      for (int i = 0; i < kPacks; ++i) terms[i] = compute(body, origins, position + i * stride, kWidth);
#pragma unroll
      for (int i = 0; i < kPacks; ++i) take(terms[i], position + i * stride, kWidth, reducers);
      position += kPacks * stride;
    }
    if constexpr (kPacks > 1) take_packs<kPacks / 2>(body, origins, position, stride, end, reducers);
  }

  template <class Body>
  Terms compute(Body body, const Origins& origins, Index position, int valid) const {
    Index offsets[kInputs];
    reduced.locate(position, offsets);
    Cursor<T, Index, kWidth, kInputs> cursor;
#pragma unroll
    for (int i = 0; i < kInputs; ++i) {
      const i64 step = kLanesAlongX ? reduced.strides[i][0] : kept.strides[i][0];
      cursor.place(i, inputs[i], origins[i] + offsets[i], static_cast<Index>(step));
    }
    cursor.valid = valid;
    return body(cursor);
  }

  static void take(const Terms& terms, Index position, int valid, Reducers& reducers) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
#pragma unroll
      for (int term = 0; term < kTerms; ++term) {
        const auto value = convert<typename Reducer::Value>(terms.results[term].lanes[i]);
        if (i < valid) reducers[i % kResults * kTerms + term].take(value, position + i % kSteps);
      }
    }
  }

  void finish(const Reducer& reducer, int term, Index offset) const {
#pragma unroll
    for (int result = 0; result < Reducer::kResults; ++result) {
      const int output = term * Reducer::kResults + result;
      if (output == 0) {
        static_cast<Out*>(outputs[output])[offset] = convert<Out>(reducer.finish(divisor, result));
      } else {
        static_cast<Other*>(outputs[output])[offset] = convert<Other>(reducer.finish(divisor, result));
      }
    }
  }
};

}  // namespace reel::element
