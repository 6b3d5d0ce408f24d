#pragma once

#include "cuda/device/walk.cuh"

namespace reel::element {

/// Performs the host's `Transfer`s, one for each blockIdx.y. An unused one has no destination.
template <int kCapacity>
struct TransferKernel {
  using Vector = Pack<u64, 2>;

  struct {
    void* to;
    const void* from;
    i64 value;
  } transfers[kCapacity];

  void run() const {
    const auto [to, from, value] = transfers[blockIdx.y];
    const i64 first = thread_number<i64>();
    if (from == nullptr) {
      if (to != nullptr && first == 0) *static_cast<i64*>(to) = value;
      return;
    }
    for (i64 i = first; i < value / static_cast<i64>(sizeof(Vector)); i += gridDim.x * kBlockThreads) {
      static_cast<Vector*>(to)[i] = static_cast<const Vector*>(from)[i];
    }
  }
};

}  // namespace reel::element
