#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/primitives.h"

namespace reel::element {

/// How an operand moves from one lane to the next.
enum class Step { number, same, dense, strided, flag };

/// One thread's `kWidth` neighbouring elements of every operand. All indices are constants, so it lives in registers.
template <class T, class Index, int kWidth, int kOperands>
struct Cursor {
  using Values = Pack<T, kWidth>;

  Argument arguments[kOperands];
  Index offsets[kOperands];
  Index steps[kOperands];
  /// Below `kWidth` only in a tensor's last pack.
  int valid;

  template <class Element, Step kStep>
  Values load(int operand) const {
    const Element* data = static_cast<const Element*>(arguments[operand].data) + offsets[operand];
    Pack<Element, kWidth> pack;
    if (kStep == Step::dense && valid == kWidth) {
      pack = *reinterpret_cast<const Pack<Element, kWidth>*>(data);
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if constexpr (kStep == Step::number) {
          pack.lanes[i] = arguments[operand].template number<Element>();
        } else {
          pack.lanes[i] = data[kStep == Step::same || i >= valid ? 0 : i * steps[operand]];
        }
      }
    }
    Values values;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values.lanes[i] = convert<T>(pack.lanes[i]);
    return values;
  }

  template <class Element, Step kStep>
  void store(int operand, const Values& values) const {
    Element* data = static_cast<Element*>(arguments[operand].data) + offsets[operand];
    Pack<Element, kWidth> pack;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) pack.lanes[i] = convert<Element>(values.lanes[i]);
    if (kStep == Step::dense && valid == kWidth) {
      *reinterpret_cast<Pack<Element, kWidth>*>(data) = pack;
      return;
    }
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (i >= valid) continue;
      if (kStep != Step::flag) {
        data[i * steps[operand]] = pack.lanes[i];
      } else if (values.lanes[i] != 0) {
        *data = pack.lanes[i];  // Threads that race here all write the same value.
      }
    }
  }

  /// Gives whole packs a path of their own, in which nothing tests `valid`.
  template <class Body>
  void run(Index remaining, Body body) {
    if (remaining >= kWidth) {
      valid = kWidth;
      body(*this);
    } else {
      valid = static_cast<int>(remaining);
      body(*this);
    }
  }
};

template <class T, class Index, int kWidth, int kOperands, int kRank>
struct MapKernel {
  Argument arguments[kOperands];
  Walk<Index, kRank, kOperands> walk;

  template <class Body>
  void run(Body body) const {
    const Index position = thread_number<Index>() * kWidth;
    if (position >= static_cast<Index>(walk.count)) return;
    Cursor<T, Index, kWidth, kOperands> cursor;
    walk.locate(position, cursor.offsets);
#pragma unroll
    for (int i = 0; i < kOperands; ++i) {
      cursor.arguments[i] = arguments[i];
      cursor.steps[i] = static_cast<Index>(walk.strides[i][0]);
    }
    // With more than one loop, the host has picked a width that divides the innermost.
    cursor.run(kRank == 1 && kWidth > 1 ? static_cast<Index>(walk.count) - position : kWidth, body);
  }
};

/// Many rows of tensors in one launch. Their table travels as the kernel's parameter, and each block finds its row.
/// The cursor's operands are the shared values, the columns and the flag. `kSingles` marks columns of single values.
template <class T, int kWidth, int kShared, int kColumns, unsigned kSingles, int kMaxRows>
struct ForEachKernel {
  struct Row {
    i64 first_block;
    i64 count;
    void* columns[kColumns];
  };

  const FaultSlot* guard;
  i64 row_count;
  Argument shared_then_flag[kShared + 1];
  Row rows[kMaxRows];

  template <class Body>
  void run(Body body) const {
    if (guard != nullptr && guard->fault.message != 0) return;
    int low = 0;
    for (int high = kMaxRows > 1 ? static_cast<int>(row_count) : 1; high - low > 1;) {
      const int middle = (low + high) / 2;
      (rows[middle].first_block <= blockIdx.x ? low : high) = middle;
    }
    const Row& row = rows[low];
    const u64 position = ((blockIdx.x - row.first_block) * kBlockThreads + threadIdx.x) * kWidth;
    if (position >= row.count) return;

    Cursor<T, u64, kWidth, kShared + kColumns + 1> cursor{};
#pragma unroll
    for (int i = 0; i < kShared; ++i) cursor.arguments[i] = shared_then_flag[i];
    cursor.arguments[kShared + kColumns] = shared_then_flag[kShared];
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
      cursor.arguments[kShared + i].data = row.columns[i];
      cursor.offsets[kShared + i] = ((kSingles >> i) & 1) != 0 ? 0 : position;
      cursor.steps[kShared + i] = 1;
    }
    cursor.run(row.count - position, body);
  }
};

}  // namespace reel::element
