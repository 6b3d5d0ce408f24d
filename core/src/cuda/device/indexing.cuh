#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/combiners.h"

// The operands of both walks are the table, the index and the values, as in the host's `IndexWalk`.
namespace reel::element {

/// A width above 1 is for rows that share one index.
template <class T, class IndexElement, class Index, int kRank, int kWidth>
struct GatherKernel {
  const T* table;
  const IndexElement* index;
  const T* fallback;
  T* values;
  i64 table_size;
  i64 table_stride;
  FaultSlot* fault_slot;
  u64 message;
  Walk<Index, kRank, 3> walk;

  void run() const {
    const Index position = thread_number<Index>() * kWidth;
    if (position >= static_cast<Index>(walk.count)) return;
    Index offsets[3];
    walk.locate(position, offsets);
    const i64 chosen = index[offsets[1]];
    Pack<T, kWidth> pack;
    if (chosen >= 0 && chosen < table_size) {
      pack = *reinterpret_cast<const Pack<T, kWidth>*>(table + offsets[0] + chosen * table_stride);
    } else if (fallback != nullptr) {
      pack = *reinterpret_cast<const Pack<T, kWidth>*>(fallback + offsets[2]);
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) pack.lanes[i] = missing_element<T>();
      raise(fault_slot, {message, chosen, table_size});
    }
    *reinterpret_cast<Pack<T, kWidth>*>(values + offsets[2]) = pack;
  }
};

template <Combiner kCombiner, class T>
inline void combine_atomically(T* place, T value) {
  using Word = unsigned long long;
  if constexpr (kCombiner == Combiner::add && kSame<T, i64>) {
    atomicAdd(reinterpret_cast<Word*>(place), static_cast<Word>(value));
  } else if constexpr (kCombiner == Combiner::add) {
    atomicAdd(place, value);
  } else if constexpr (kCombiner == Combiner::maximum && kSame<T, i32>) {
    atomicMax(place, value);
  } else {
    const auto swap_in = [&](auto* word) {
      for (auto seen = *word;;) {
        const auto wanted = bit_cast<decltype(seen)>(combine<kCombiner>(bit_cast<T>(seen), value));
        const auto before = seen;
        if (wanted == before || (seen = atomicCAS(word, before, wanted)) == before) return;
      }
    };
    if constexpr (sizeof(T) == 8) {
      swap_in(reinterpret_cast<Word*>(place));
    } else {
      swap_in(reinterpret_cast<u32*>(place));
    }
  }
}

/// With `kSerial`, a thread takes the whole indexed dimension, so that nothing races and the order is fixed.
/// A width above 1 is for rows that share one index.
template <class T, class Value, class IndexElement, class Index, int kRank, int kCombinerId, bool kSerial, int kWidth>
struct ScatterKernel {
  static constexpr auto kCombiner = static_cast<Combiner>(kCombinerId);

  T* table;
  const IndexElement* index;
  const Value* values;
  i64 table_size;
  i64 table_stride;
  i64 serial_count;
  i64 serial_index_stride;
  i64 serial_values_stride;
  FaultSlot* fault_slot;
  u64 message;
  Walk<Index, kRank, 3> walk;

  void run() const {
    const Index position = thread_number<Index>() * kWidth;
    if (position >= static_cast<Index>(walk.count)) return;
    Index offsets[3];
    walk.locate(position, offsets);
    for (i64 step = 0; step < (kSerial ? serial_count : 1); ++step) {
      const i64 chosen = index[offsets[1] + step * serial_index_stride];
      if (chosen >= 0 && chosen < table_size) {
        write(reinterpret_cast<Pack<T, kWidth>*>(table + offsets[0] + chosen * table_stride),
              *reinterpret_cast<const Pack<Value, kWidth>*>(values + offsets[2] + step * serial_values_stride));
      } else if (message != 0) {
        raise(fault_slot, {message, chosen, table_size});
      }
    }
  }

  static void write(Pack<T, kWidth>* place, const Pack<Value, kWidth> given) {
    Pack<T, kWidth> pack;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) pack.lanes[i] = convert<T>(given.lanes[i]);
    if constexpr (kCombiner == Combiner::assign) {
      *place = pack;
    } else if constexpr (kSerial) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) place->lanes[i] = combine<kCombiner>(place->lanes[i], pack.lanes[i]);
#if __CUDA_ARCH__ >= 900
    } else if constexpr (kCombiner == Combiner::add && kSame<T, f32> && kWidth == 4) {
      asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(place), "f"(pack.lanes[0]), "f"(pack.lanes[1]),
                   "f"(pack.lanes[2]), "f"(pack.lanes[3])
                   : "memory");
#endif
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) combine_atomically<kCombiner>(place->lanes + i, pack.lanes[i]);
    }
  }
};

}  // namespace reel::element
