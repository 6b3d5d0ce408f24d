#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/affine_grid.h"

namespace reel::element {

template <class T, class Real, class Index, int kAxes>
struct AffineGridKernel {
  static constexpr int kColumns = kAxes + 1, kEntries = kAxes * kColumns;

  const T* source;
  T* result;
  i64 images;
  i64 pixels;
  Lattice lattice;

  /// A thread for each pixel.
  void generate() const {
    const Index position = thread_number<Index>();
    const Index image = position / static_cast<Index>(pixels);
    if (image >= static_cast<Index>(images)) return;
    Real point[kColumns];
    lattice.locate(position - image * static_cast<Index>(pixels), point);
    Real sums[kAxes] = {};
#pragma unroll
    for (int i = 0; i < kEntries; ++i)
      sums[i / kColumns] += convert<Real>(source[image * kEntries + i]) * point[i % kColumns];
#pragma unroll
    for (int row = 0; row < kAxes; ++row) result[position * kAxes + row] = convert<T>(sums[row]);
  }

  /// A block for each image.
  void transpose() const {
    const Index image = blockIdx.x;
    const T* gradients = source + image * static_cast<Index>(pixels) * kAxes;
    Real sums[kEntries] = {};
#pragma unroll 4
    for (Index pixel = threadIdx.x; pixel < static_cast<Index>(pixels); pixel += kBlockThreads) {
      Real point[kColumns];
      lattice.locate(pixel, point);
#pragma unroll
      for (int i = 0; i < kEntries; ++i)
        sums[i] += convert<Real>(gradients[pixel * kAxes + i / kColumns]) * point[i % kColumns];
    }

    __shared__ Real of_warps[kBlockThreads / 32][kEntries];
#pragma unroll
    for (int i = 0; i < kEntries; ++i) {
#pragma unroll
      for (int distance = 16; distance > 0; distance /= 2) sums[i] += __shfl_xor_sync(~0U, sums[i], distance);
      if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32][i] = sums[i];
    }
    __syncthreads();
    if (threadIdx.x >= kEntries) return;
    Real total = 0;
#pragma unroll
    for (int warp = 0; warp < kBlockThreads / 32; ++warp) total += of_warps[warp][threadIdx.x];
    result[image * kEntries + threadIdx.x] = convert<T>(total);
  }
};

}  // namespace reel::element
