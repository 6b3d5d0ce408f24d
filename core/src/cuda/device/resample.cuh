#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/resample.h"

namespace reel::element {

/// A thread writes `kLanes` elements that share their taps, so that finding those costs little. With `kPacked` they
/// are neighbours that move as one pack. Otherwise they lie far apart, and neighbouring threads take the neighbours.
template <class T, class Real, class Axis, class Index, int kRank, int kAxes, int kLanes, bool kPacked>
struct ResampleKernel {
  using Lanes = Pack<T, kLanes>;
  using Tap = typename Axis::Tap;
  using Int = decltype(Tap::index);
  // The operands of the walk, as in the host's `ResampleWalk`, and last the thread's place along its lanes.
  static constexpr int kSource = 0, kResult = 1, kFirstAxis = 2, kLane = kFirstAxis + kAxes;
  using Place = Index[kLane + 1];

  const T* source;
  T* result;
  /// For `copy`: moves the result along its axes.
  Argument shift;
  i64 lane_size, lane_threads, lane_source_step, lane_result_step;
  Axis axes[kAxes];
  i64 source_steps[kAxes];
  Walk<Index, kRank, kLane + 1> walk;

  void copy() const {
    Place at;
    if (!locate(at)) return;
    Index offset = at[kSource];
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      offset += offset_of(axis, axes[axis].source(coordinate(at, axis) - static_cast<Int>(shift.number<i64>()), 0));
    }
    store(at, load(at, offset));
  }

  void blend() const {
    Place at;
    if (!locate(at)) return;
    Real sums[kLanes] = {};
    add_sources<0>(at, at[kSource], 1, sums);
    store_sums(at, sums);
  }

  void transpose() const {
    Place at;
    if (!locate(at)) return;
    typename Axis::Range ranges[kAxes];
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) ranges[axis] = axes[axis].candidates(coordinate(at, axis));
    Real sums[kLanes] = {};
    add_readers<0>(at, ranges, at[kSource], 1, sums);
    store_sums(at, sums);
  }

  template <int kAxis>
  __forceinline__ void add_sources(const Place& at, Index offset, Real weight, Real (&sums)[kLanes]) const {
    if constexpr (kAxis == kAxes) {
      add(load(at, offset), weight, sums);
    } else {
#pragma unroll
      for (int i = 0; i < Axis::kTaps; ++i) {
        const Tap tap = axes[kAxis].source(coordinate(at, kAxis), i);
        add_sources<kAxis + 1>(at, offset + offset_of(kAxis, tap), weight * static_cast<Real>(tap.weight), sums);
      }
    }
  }

  template <int kAxis>
  __forceinline__ void add_readers(const Place& at, const typename Axis::Range (&ranges)[kAxes], Index offset,
                                   Real weight, Real (&sums)[kLanes]) const {
    if constexpr (kAxis == kAxes) {
      add(load(at, offset), weight, sums);
    } else {
      // Unrolled, the nest would be mostly code that only the edges run.
#pragma unroll 1
      for (Int i = ranges[kAxis].first; i < ranges[kAxis].end; ++i) {
        const Tap tap = axes[kAxis].reader(coordinate(at, kAxis), i);
        if (tap.weight == 0) continue;
        add_readers<kAxis + 1>(at, ranges, offset + offset_of(kAxis, tap), weight * static_cast<Real>(tap.weight),
                               sums);
      }
    }
  }

  bool locate(Place& at) const {
    const Index position = thread_number<Index>();
    walk.locate(position, at);
    return position < static_cast<Index>(walk.count);
  }

  static Int coordinate(const Place& at, int axis) { return static_cast<Int>(at[kFirstAxis + axis]); }

  Index offset_of(int axis, const Tap& tap) const {
    return static_cast<Index>(tap.index) * static_cast<Index>(source_steps[axis]);
  }

  bool has_lane(const Place& at, int lane) const {
    return lane == 0 || at[kLane] + lane * static_cast<Index>(lane_threads) < static_cast<Index>(lane_size);
  }

  Lanes load(const Place& at, Index offset) const {
    if constexpr (kPacked) return *reinterpret_cast<const Lanes*>(source + offset);
    Lanes values;
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      values.lanes[i] = source[offset + (has_lane(at, i) ? i * static_cast<Index>(lane_source_step) : 0)];
    }
    return values;
  }

  void store(const Place& at, const Lanes& values) const {
    if constexpr (kPacked) {
      *reinterpret_cast<Lanes*>(result + at[kResult]) = values;
    } else {
#pragma unroll
      for (int i = 0; i < kLanes; ++i) {
        if (has_lane(at, i)) result[at[kResult] + i * static_cast<Index>(lane_result_step)] = values.lanes[i];
      }
    }
  }

  static void add(const Lanes& values, Real weight, Real (&sums)[kLanes]) {
#pragma unroll
    for (int i = 0; i < kLanes; ++i) sums[i] += weight * convert<Real>(values.lanes[i]);
  }

  void store_sums(const Place& at, const Real (&sums)[kLanes]) const {
    Lanes values;
#pragma unroll
    for (int i = 0; i < kLanes; ++i) values.lanes[i] = convert<T>(sums[i]);
    store(at, values);
  }
};

}  // namespace reel::element
