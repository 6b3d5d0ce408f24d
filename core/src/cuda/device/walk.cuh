#pragma once

#include "kernels/element.h"

namespace reel::element {

constexpr int kBlockThreads = 256;

/// The host's `Walk`. `Index` is u32 wherever that is enough, since 64-bit division is several times slower.
template <class Index, int kRank, int kOperands>
struct Walk {
  i64 count;
  i64 sizes[kRank];
  /// 2^63 / size + 1 for all but the outermost loop, with which a product stands in for a 32-bit division.
  u64 reciprocals[kRank > 1 ? kRank - 1 : 1];
  i64 strides[kOperands][kRank];

  /// Where each operand has element number `position`.
  void locate(Index position, Index (&offsets)[kOperands]) const {
#pragma unroll
    for (int i = 0; i < kOperands; ++i) offsets[i] = 0;
#pragma unroll
    for (int loop = 0; loop < kRank; ++loop) {
      const Index outer = loop + 1 < kRank ? divide(position, loop) : 0;
      const Index coordinate = position - outer * static_cast<Index>(sizes[loop]);
#pragma unroll
      for (int i = 0; i < kOperands; ++i) offsets[i] += coordinate * static_cast<Index>(strides[i][loop]);
      position = outer;
    }
  }

  Index divide(Index position, int loop) const {
    if constexpr (sizeof(Index) == 8) {
      return position / static_cast<Index>(sizes[loop]);
    } else {
      const u64 high = static_cast<u64>(position) * static_cast<u32>(reciprocals[loop] >> 32);
      return static_cast<Index>((high + __umulhi(position, static_cast<u32>(reciprocals[loop]))) >> 31);
    }
  }
};

/// What every kernel does first, since it may have been launched early: it waits for the work before it.
inline void follow_predecessor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets the next kernel's blocks take their places, once all of this one's have started. The next must be one of ours:
/// nothing says that a library's kernel waits before its first load.
inline void admit_successor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class Index>
inline Index thread_number() {
  return static_cast<Index>(blockIdx.x) * kBlockThreads + threadIdx.x;
}

/// The first of a thread's `kItems` positions, which are `kBlockThreads` apart.
template <class Index, int kItems>
inline Index first_spread() {
  return static_cast<Index>(blockIdx.x) * (kBlockThreads * kItems) + threadIdx.x;
}

/// Keeps the first fault. A trap would do less: it kills the CUDA context, and the model with it.
inline void raise(FaultSlot* slot, const Fault& fault) {
  if (atomicCAS(reinterpret_cast<unsigned long long*>(&slot->fault.message), 0ULL, fault.message) != 0) return;
  slot->fault.value = fault.value;
  slot->fault.limit = fault.limit;
  *slot->raised = 1;
}

/// Neighbouring elements, aligned so that they move as 16-byte accesses, which memory-bound kernels need to keep
/// enough bytes in flight.
template <class T, int kWidth>
struct alignas(sizeof(T) * kWidth < 16 ? sizeof(T) * kWidth : 16) Pack {
  T lanes[kWidth];
};

}  // namespace reel::element
