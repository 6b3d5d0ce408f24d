#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/grid_sample.h"

namespace reel::element {

/// A team of neighbouring threads takes each pixel of the samples, and shares out its channels `kLanes` at a time.
/// Those move as one pack in the operands whose flag says so. `Point` is the grid's element type.
template <class T, class Point, class Real, class Index, int kRank, int kAxes, int kLanes, bool kImagePacked,
          bool kSamplesPacked>
struct GridSampleKernel {
  using Lanes = Pack<T, kLanes>;
  static constexpr int kCorners = Cell<Real, kAxes>::kCorners;
  // The operands of the walk, as in the host's `SamplingWalk`.
  static constexpr int kImage = 0, kImageGradient = 1, kSamples = 2, kGrid = 3;

  struct Pixel {
    Index at[4];
    Cell<Real, kAxes> cell;
  };

  const T* image;
  Real* image_gradient;
  T* samples;
  const Point* grid;
  Point* grid_gradient;
  /// A team has 2 to this power threads, and lies within a warp.
  i64 team_bits;
  SamplingLayout layout;
  Walk<Index, kRank, 4> walk;

  void sample() const {
    if (own_position() >= static_cast<Index>(walk.count)) return;
    const auto [at, cell] = pixel_at(own_position());
#pragma unroll 4
    for (Index channel = first_channel(); channel < static_cast<Index>(layout.channels); channel += channel_stride()) {
      Real sums[kLanes] = {};
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        const Lanes values = load_corner(at, cell, corner, channel);
        const Real weight = cell.weight(corner, layout.rule.differentiated);
#pragma unroll
        for (int i = 0; i < kLanes; ++i) sums[i] += weight * convert<Real>(values.lanes[i]);
      }
      Lanes results;
#pragma unroll
      for (int i = 0; i < kLanes; ++i) results.lanes[i] = convert<T>(sums[i]);
      const auto step = static_cast<Index>(layout.sample_channel_step);
      if constexpr (kSamplesPacked) {
        *reinterpret_cast<Lanes*>(samples + (at[kSamples] + channel)) = results;
      } else {
#pragma unroll
        for (int i = 0; i < kLanes; ++i) samples[at[kSamples] + (channel + i) * step] = results.lanes[i];
      }
    }
  }

  template <bool kForImage, bool kForGrid>
  void backward() const {
    const Index position = own_position();
    const bool active = position < static_cast<Index>(walk.count);
    const unsigned working = __ballot_sync(~0U, active);
    if (!active) return;
    const auto [at, cell] = pixel_at(position);
    Real products[kCorners] = {};
#pragma unroll 2
    for (Index channel = first_channel(); channel < static_cast<Index>(layout.channels); channel += channel_stride()) {
      const Lanes dy = load<kSamplesPacked>(samples, at[kSamples], channel, layout.sample_channel_step);
      if constexpr (kForGrid) {
#pragma unroll
        for (int corner = 0; corner < kCorners; ++corner) {
          const Lanes values = load_corner(at, cell, corner, channel);
#pragma unroll
          for (int i = 0; i < kLanes; ++i)
            products[corner] += convert<Real>(values.lanes[i]) * convert<Real>(dy.lanes[i]);
        }
      }
      if constexpr (kForImage) scatter(at, cell, channel, dy);
    }
    if constexpr (kForGrid) {
#pragma unroll
      for (int axis = 0; axis < kAxes; ++axis) {
        Real sum = cell.gradient(axis, products, layout.rule.differentiated);
        for (int distance = 1; distance < (1 << team_bits); distance *= 2)
          sum += __shfl_xor_sync(working, sum, distance);
        if (first_channel() == 0) grid_gradient[position * kAxes + axis] = convert<Point>(sum);
      }
    }
  }

  /// One thread makes all the additions to a channel of an image, so their order is fixed. They are still atomics,
  /// which it need not wait for.
  void scatter_in_order() const {
    const auto groups = static_cast<Index>(layout.channels) / kLanes;
    const Index channel = thread_number<Index>() % groups * kLanes;
    const i64 first = static_cast<i64>(thread_number<Index>() / groups) * layout.pixels_per_image;
    if (first >= walk.count) return;
    for (Index position = first; position < static_cast<Index>(first + layout.pixels_per_image); ++position) {
      const auto [at, cell] = pixel_at(position);
      scatter(at, cell, channel, load<kSamplesPacked>(samples, at[kSamples], channel, layout.sample_channel_step));
    }
  }

  __forceinline__ void scatter(const Index (&at)[4], const Cell<Real, kAxes>& cell, Index channel,
                               const Lanes& dy) const {
    const Index plane = at[kImageGradient] + channel * static_cast<Index>(layout.image_gradient.channel);
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (!cell.counts(corner)) continue;
      Real shares[kLanes];
      const Real weight = cell.weight(corner, layout.rule.differentiated);
#pragma unroll
      for (int i = 0; i < kLanes; ++i) shares[i] = weight * convert<Real>(dy.lanes[i]);
      add_atomically(image_gradient + (plane + cell.template offset<Index>(corner, layout.image_gradient)), shares);
    }
  }

  /// With more than one lane, the gradient is channels-last and aligned.
  static void add_atomically(Real* sums, const Real (&shares)[kLanes]) {
#if __CUDA_ARCH__ >= 900
    if constexpr (kSame<Real, f32> && kLanes == 4) {
      atomicAdd(reinterpret_cast<float4*>(sums), float4{shares[0], shares[1], shares[2], shares[3]});
      return;
    }
#endif
#pragma unroll
    for (int i = 0; i < kLanes; ++i) atomicAdd(sums + i, shares[i]);
  }

  Index own_position() const {
    return static_cast<Index>(blockIdx.x) * (kBlockThreads >> team_bits) + (threadIdx.x >> team_bits);
  }
  Index first_channel() const { return (threadIdx.x & ((1 << team_bits) - 1)) * kLanes; }
  Index channel_stride() const { return kLanes << team_bits; }

  __forceinline__ Pixel pixel_at(Index position) const {
    Index at[4];
    walk.locate(position, at);
    return {{at[0], at[1], at[2], at[3]}, {grid + at[kGrid], static_cast<Index>(layout.coordinate_step), layout.rule}};
  }

  /// Zeros for a corner outside the image.
  Lanes load_corner(const Index (&at)[4], const Cell<Real, kAxes>& cell, int corner, Index channel) const {
    if (!cell.counts(corner)) return {};
    const Index offset = at[kImage] + cell.template offset<Index>(corner, layout.image);
    return load<kImagePacked>(image, offset, channel, layout.image.channel);
  }

  /// Through the read-only path, which tells the compiler that loads may pass earlier stores.
  template <bool kPacked>
  static Lanes load(const T* tensor, Index offset, Index channel, i64 step) {
    if constexpr (kPacked) return read_only(reinterpret_cast<const Lanes*>(tensor + (offset + channel)));
    Lanes values;
#pragma unroll
    for (int i = 0; i < kLanes; ++i)
      values.lanes[i] = read_only(tensor + (offset + (channel + i) * static_cast<Index>(step)));
    return values;
  }

  template <class Value>
  static Value read_only(const Value* address) {
    if constexpr (sizeof(Value) == 2)
      return bit_cast<Value>(__ldg(reinterpret_cast<const unsigned short*>(address)));
    else if constexpr (sizeof(Value) == 4)
      return bit_cast<Value>(__ldg(reinterpret_cast<const u32*>(address)));
    else if constexpr (sizeof(Value) == 8)
      return bit_cast<Value>(__ldg(reinterpret_cast<const uint2*>(address)));
    else
      return bit_cast<Value>(__ldg(reinterpret_cast<const uint4*>(address)));
  }
};

template <class Point, class Real>
struct BoundedGridKernel {
  const Point* grid;
  Point* result;
  i64 count;

  void run() const {
    const auto i = thread_number<i64>();
    if (i < count) result[i] = convert<Point>(bounded(convert<Real>(grid[i])));
  }
};

}  // namespace reel::element
