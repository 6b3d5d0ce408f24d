#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/combiners.h"

// The operands of both walks are the table, the index and the values, as in the host's `IndexWalk`.
namespace reel::element {

/// A thread takes `kItems` packs. A width above 1 is for rows that share one index. Several indices lie alike, and each
/// picks along a dimension of its own.
template <class T, class IndexElement, class Index, int kRank, int kWidth, int kItems, int kIndices>
struct GatherKernel {
  using Elements = Pack<T, kWidth>;

  struct Picker {
    const IndexElement* index;
    i64 size;
    i64 stride;
  };

  const T* table;
  const T* fallback;
  T* values;
  Picker pickers[kIndices];
  i64 counts_from_end;
  FaultSlot* fault_slot;
  u64 message;
  Walk<Index, kRank, 3> walk;

  /// Each stage is done for all items before the next, so that their loads are in flight together.
  void run() const {
    const auto count = static_cast<Index>(walk.count);
    const Index first = first_spread<Index, kItems>() * kWidth;
    if (first >= count) return;
    const auto position = [&](int item) { return first + item * (kBlockThreads * kWidth); };
    Index offsets[kItems][3];
    i64 chosen[kItems][kIndices];
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      walk.locate(position(item) < count ? position(item) : first, offsets[item]);
#pragma unroll
      for (int k = 0; k < kIndices; ++k) chosen[item][k] = pickers[k].index[offsets[item][1]];
    }
    const T* sources[kItems];
#pragma unroll
    for (int item = 0; item < kItems; ++item) sources[item] = source_of(offsets[item], chosen[item]);
    Elements packs[kItems];
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) packs[item].lanes[i] = missing_element<T>();
      if (sources[item] != nullptr) packs[item] = *reinterpret_cast<const Elements*>(sources[item]);
    }
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      if (position(item) < count) *reinterpret_cast<Elements*>(values + offsets[item][2]) = packs[item];
    }
  }

  /// Null if there is none.
  const T* source_of(const Index (&offsets)[3], const i64 (&chosen)[kIndices]) const {
    Index offset = offsets[0];
    bool is_inside = true;
#pragma unroll
    for (int k = 0; k < kIndices; ++k) {
      const i64 place = chosen[k] < 0 && counts_from_end != 0 ? chosen[k] + pickers[k].size : chosen[k];
      const bool fits = static_cast<u64>(place) < static_cast<u64>(pickers[k].size);
      if (!fits && fallback == nullptr) raise(fault_slot, {message, chosen[k], pickers[k].size});
      is_inside &= fits;
      offset += static_cast<Index>(place) * static_cast<Index>(pickers[k].stride);
    }
    return is_inside ? table + offset : fallback != nullptr ? fallback + offsets[2] : nullptr;
  }
};

/// A block takes a line of the index, and settles its duplicates in shared memory.
template <class IndexElement, class Index, int kRank, int kCapacity>
struct LastWriterKernel {
  i32* winners;
  const IndexElement* index;
  i64 size;
  i64 winners_stride;
  i64 count;
  i64 index_stride;
  FaultSlot* fault_slot;
  u64 message;
  Walk<Index, kRank, 3> lines;

  void run() const {
    __shared__ i32 last[kCapacity];
    Index offsets[3];
    lines.locate(blockIdx.x, offsets);
    for (int place = threadIdx.x; place < size; place += kBlockThreads) last[place] = -1;
    __syncthreads();
    constexpr int kItems = 4;
    for (int first = threadIdx.x; first < count; first += kItems * kBlockThreads) {
      const auto position = [&](int item) { return min(first + item * kBlockThreads, static_cast<int>(count) - 1); };
      i64 chosen[kItems];
#pragma unroll
      for (int item = 0; item < kItems; ++item) chosen[item] = index[offsets[1] + position(item) * index_stride];
#pragma unroll
      for (int item = 0; item < kItems; ++item) {
        if (chosen[item] >= 0 && chosen[item] < size) {
          atomicMax(&last[chosen[item]], position(item));
        } else {
          raise(fault_slot, {message, chosen[item], size});
        }
      }
    }
    __syncthreads();
    for (int place = threadIdx.x; place < size; place += kBlockThreads)
      winners[offsets[0] + place * winners_stride] = last[place];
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
template <class T, class Value, class IndexElement, class Index, int kRank, int kCombinerId, bool kSerial, int kWidth,
          int kItems>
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
    const auto count = static_cast<Index>(walk.count);
    const Index first = first_spread<Index, kItems>() * kWidth;
    if (first >= count) return;
    const auto position = [&](int item) { return first + item * (kBlockThreads * kWidth); };
    for (i64 step = 0; step < (kSerial ? serial_count : 1); ++step) {
      Index offsets[kItems][3];
      i64 chosen[kItems];
      Pack<Value, kWidth> given[kItems];
#pragma unroll
      for (int item = 0; item < kItems; ++item) {
        walk.locate(position(item) < count ? position(item) : first, offsets[item]);
        chosen[item] = index[offsets[item][1] + step * serial_index_stride];
        given[item] =
            *reinterpret_cast<const Pack<Value, kWidth>*>(values + offsets[item][2] + step * serial_values_stride);
      }
#pragma unroll
      for (int item = 0; item < kItems; ++item) {
        if (position(item) >= count) continue;
        if (chosen[item] >= 0 && chosen[item] < table_size) {
          write(reinterpret_cast<Pack<T, kWidth>*>(table + offsets[item][0] + chosen[item] * table_stride),
                given[item]);
        } else if (message != 0) {
          raise(fault_slot, {message, chosen[item], table_size});
        }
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
