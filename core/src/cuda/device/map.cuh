#pragma once

#include "cuda/device/cursor.cuh"

namespace reel::element {

/// Which elements a thread's lanes are.
enum class Lanes {
  /// Neighbours in the innermost loop.
  within_row,
  /// Neighbours that may run past its end. Operands that lie in the order of the loops still move as packs, whatever
  /// the length of a row, and each lane finds its own element of the others.
  across_rows,
  /// A block's width apart, for where nothing moves as a pack. One element a thread would leave too few in flight.
  spread,
};

template <class T, class Index, int kWidth, int kOperands, int kRank, Lanes kLanes>
struct MapKernel {
  static constexpr int kGap = kLanes == Lanes::spread ? kBlockThreads : 1;

  Argument arguments[kOperands];
  Walk<Index, kRank, kOperands> walk;

  template <class Body>
  void run(Body body) const {
    const Index position = kGap > 1 ? first_spread<Index, kWidth>() : thread_number<Index>() * kWidth;
    if (position >= static_cast<Index>(walk.count)) return;
    Cursor<T, Index, kWidth, kOperands> cursor;
    Index first[kOperands];
    walk.locate(position, first);
#pragma unroll
    for (int i = 0; i < kOperands; ++i) cursor.place(i, arguments[i], first[i], static_cast<Index>(walk.strides[i][0]));
#pragma unroll
    for (int lane = 1; lane < (kLanes == Lanes::within_row ? 1 : kWidth); ++lane) {
      walk.locate(position + lane * kGap, cursor.offsets[lane]);
    }
    constexpr bool kMayBeShort = kWidth > 1 && (kRank == 1 || kLanes != Lanes::within_row);
    cursor.run(kMayBeShort ? (static_cast<Index>(walk.count) - position + kGap - 1) / kGap : kWidth, body);
  }
};

/// For operands of which some run along the innermost loop and others along the next. A block takes a tile of the two
/// and a warp an 8 by 4 patch at a time, so that neither kind is read one element to a cache line.
template <class T, class Index, int kWidth, int kOperands, int kRank>
struct TiledMapKernel {
  static constexpr int kColumns = 32;
  static constexpr int kGap = 4;
  static constexpr int kRows = kBlockThreads / kColumns * kWidth;

  Argument arguments[kOperands];
  Walk<Index, kRank, kOperands> walk;

  template <class Body>
  void run(Body body) const {
    const auto columns = static_cast<Index>(walk.sizes[0]);
    const auto rows = static_cast<Index>(walk.sizes[1]);
    const Index across = (columns + kColumns - 1) / kColumns;
    const Index down = (rows + kRows - 1) / kRows;
    const Index band = blockIdx.x / across;
    const Index column = blockIdx.x % across * kColumns + threadIdx.x / 32 % 4 * 8 + threadIdx.x % 8;
    const Index row = band % down * kRows + threadIdx.x / 128 * (kGap * kWidth) + threadIdx.x / 8 % kGap;
    if (column >= columns || row >= rows) return;
    Cursor<T, Index, kWidth, kOperands> cursor;
    Index first[kOperands];
    walk.locate((band / down * rows + row) * columns + column, first);
#pragma unroll
    for (int i = 0; i < kOperands; ++i) {
      cursor.place(i, arguments[i], first[i], kGap * static_cast<Index>(walk.strides[i][1]));
    }
    cursor.run((rows - row + kGap - 1) / kGap, body);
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
      cursor.place(kShared + i, {row.columns[i], 0}, ((kSingles >> i) & 1) != 0 ? 0 : position, 1);
    }
    cursor.run(row.count - position, body);
  }
};

}  // namespace reel::element
