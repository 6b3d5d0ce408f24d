#pragma once

#include "cuda/device/walk.cuh"

// The operands of both walks are the table, the index and the values, as in the host's `IndexWalk`.
namespace reel::element {

/// A width above 1 is for rows that share one index.
template <class T, class IndexElement, class Index, int kRank, int kWidth>
struct GatherKernel {
  const T* table;
  const IndexElement* index;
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
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) pack.lanes[i] = missing_element<T>();
      raise(fault_slot, {message, chosen, table_size});
    }
    *reinterpret_cast<Pack<T, kWidth>*>(values + offsets[2]) = pack;
  }
};

/// With `kSerial`, a thread takes the whole indexed dimension, so that nothing races and the order is fixed.
template <class T, class IndexElement, class Index, int kRank, bool kSerial>
struct ScatterAddKernel {
  T* table;
  const IndexElement* index;
  const T* values;
  i64 table_size;
  i64 table_stride;
  i64 serial_count;
  i64 serial_index_stride;
  i64 serial_values_stride;
  Walk<Index, kRank, 3> walk;

  void run() const {
    const Index position = thread_number<Index>();
    if (position >= static_cast<Index>(walk.count)) return;
    Index offsets[3];
    walk.locate(position, offsets);
    for (i64 step = 0; step < serial_count; ++step) {
      const i64 chosen = index[offsets[1] + step * serial_index_stride];
      if (chosen < 0 || chosen >= table_size) continue;
      T* sum = table + offsets[0] + chosen * table_stride;
      const T value = values[offsets[2] + step * serial_values_stride];
      if constexpr (kSerial) {
        *sum += value;
      } else {
        atomicAdd(sum, value);
      }
    }
  }
};

}  // namespace reel::element
