#pragma once

#include "cuda/device/fused.cuh"

namespace reel::element {

/// Variances and means from sums of squares and sums, in place. The difference of those loses as many digits as the
/// mean is larger than the deviation, so where it is much larger, a block measures its `kColumns` channels again.
template <class T, int kColumns>
struct MomentsKernel {
  /// The squared mean over the variance. It leaves 16 of the 24 bits, and the values themselves have 11.
  static constexpr f32 kMaxRatio = 256;

  const T* y;
  f32* variances;
  f32* means;
  i64 rows, channels;

  void run() const {
    const u32 first = blockIdx.x * kColumns;
    const u32 channel = first + threadIdx.x % kColumns;
    const f32 mean = means[channel] / static_cast<f32>(rows);
    const f32 variance = variances[channel] / static_cast<f32>(rows) - mean * mean;
    if (__syncthreads_or(!(mean * mean <= kMaxRatio * variance)) != 0) {
      measure(first);
    } else if (threadIdx.x < kColumns) {
      variances[channel] = variance;
      means[channel] = mean;
    }
  }

  void measure(u32 first) const {
    Variance<f32> reducers[kColumns] = {};
#pragma unroll 8
    for (i64 row = threadIdx.x; row < rows; row += kBlockThreads) {
      const auto values = load_pack<kColumns>(y + row * channels + first);
      unrolled<kColumns>([&](int i) { reducers[i].take(convert<f32>(values.lanes[i]), 0); });
    }
    merge_teams<1, kColumns>(reducers, [&](int column, const Variance<f32>& total) {
      variances[first + column] = total.finish(rows, 0);
      means[first + column] = total.finish(rows, 1);
    });
  }
};

}  // namespace reel::element
