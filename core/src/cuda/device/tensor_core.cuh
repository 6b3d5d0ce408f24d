#pragma once

#include "cuda/device/walk.cuh"

// Products in f32 on tensor cores, for compute capability 8.0 and later. A warp holds 16 rows in registers, and
// multiplies them by tiles of rows that its block shares.
namespace reel::element {

constexpr int kWarpRows = 16;

struct Matrix {
  f32* data;
  int rows, columns;
  i64 row_stride, column_stride;

  bool has(int row, int column) const { return row < rows && column < columns; }
  f32& at(int row, int column) const { return data[row * row_stride + column * column_stride]; }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
};

/// A value as the sum of two TF32 numbers, which together keep 22 of its 24 bits.
struct Split {
  u32 high, low;

  explicit Split(f32 x) : high((bit_cast<u32>(x) + 0x1000U) & ~0x1FFFU), low(bit_cast<u32>(x - bit_cast<f32>(high))) {}
};

/// A warp's rows, laid out as the `mma` instruction leaves its result: of each block of eight columns, a thread holds
/// two neighbours in an upper and a lower row.
template <int kColumns>
struct Fragment {
  f32 blocks[kColumns / 8][4] = {};

  static int row(int half) { return threadIdx.x % 32 / 4 + 8 * half; }

  /// Calls `visit(element, half, column)` for those of this thread.
  template <class Visit>
  void each(Visit visit) {
#pragma unroll
    for (int i = 0; i < kColumns / 2; ++i)
      visit(blocks[i / 4][i % 4], i % 4 / 2, i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2);
  }

  /// Calls `visit(element, its counterpart, half, column)`.
  template <class Visit>
  void each_with(Fragment& other, Visit visit) {
    int i = 0;
    each([&](f32& element, int half, int column) {
      visit(element, other.blocks[i / 4][i % 4], half, column);
      ++i;
    });
  }

  /// What lies outside `source` is 0.
  void load(const Matrix& source, int first_row) {
    each([&](f32& element, int half, int column) {
      const bool inside = source.has(first_row + row(half), column);
      element = inside ? __ldg(&source.at(first_row + row(half), column)) : 0;
    });
  }

  void store(const Matrix& target, int first_row, int first_column = 0) {
    each([&](f32& element, int half, int column) {
      if (target.has(first_row + row(half), first_column + column)) {
        target.at(first_row + row(half), first_column + column) = element;
      }
    });
  }
};

/// Combines the values of the four threads that share a row.
template <class Combine>
inline f32 across_row(f32 x, Combine combine) {
  x = combine(x, __shfl_xor_sync(~0U, x, 1));
  return combine(x, __shfl_xor_sync(~0U, x, 2));
}

/// `sum` += `a` b, for one block. The instruction's terms t and t + 4 stand for columns 2t and 2t + 1 of `a`, which
/// lets one product's result be the next one's factor without a shuffle.
inline void multiply_add(f32 (&sum)[4], const f32 (&a)[4], f32 b_even, f32 b_odd) {
  const Split left[] = {Split(a[0]), Split(a[2]), Split(a[1]), Split(a[3])};
  const Split right[] = {Split(b_even), Split(b_odd)};
  const auto add_term = [&](u32 Split::* x, u32 Split::* y) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(left[0].*x), "r"(left[1].*x), "r"(left[2].*x), "r"(left[3].*x), "r"(right[0].*y), "r"(right[1].*y));
  };
  add_term(&Split::low, &Split::high);
  add_term(&Split::high, &Split::low);
  add_term(&Split::high, &Split::high);
}

/// Rows in shared memory.
template <int kRows, int kColumns>
struct alignas(16) Tile {
  /// The padding, with the swaps in `row`, frees both products of bank conflicts.
  f32 rows[kRows][kColumns + 8];

  f32* row(int number) { return rows[number ^ (number >> 2 & 1)]; }

  /// Starts the block's copy, in packs of `kPack`. What lies outside `source` is 0.
  template <int kPack>
  void fetch(const Matrix& source, int first_row) {
    constexpr int kPacksInRow = kColumns / kPack;
#pragma unroll
    for (int first = 0; first < kRows * kPacksInRow; first += kBlockThreads) {
      const int number = (first + threadIdx.x) / kPacksInRow;
      const int column = (first + threadIdx.x) % kPacksInRow * kPack;
      const bool inside = source.has(first_row + number, column);
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                   :
                   : "r"(static_cast<u32>(__cvta_generic_to_shared(row(number) + column))),
                     "l"(inside ? &source.at(first_row + number, column) : source.data), "n"(4 * kPack),
                     "r"(inside ? 4 * kPack : 0)
                   : "memory");
    }
  }

  /// The dot product of each row of `a` with each row of the tile.
  Fragment<kRows> dots(const Fragment<kColumns>& a) {
    Fragment<kRows> result;
#pragma unroll
    for (int k = 0; k < kColumns / 8; ++k) {
#pragma unroll
      for (int n = 0; n < kRows / 8; ++n) {
        const float2 b = *reinterpret_cast<float2*>(row(8 * n + threadIdx.x % 32 / 4) + 8 * k + threadIdx.x % 4 * 2);
        multiply_add(result.blocks[n], a.blocks[k], b.x, b.y);
      }
    }
    return result;
  }

  /// `sum` += `weights` times the tile.
  void mix_into(Fragment<kColumns>& sum, const Fragment<kRows>& weights) {
#pragma unroll
    for (int n = 0; n < kColumns / 8; ++n) {
      // Tensor cores round towards zero, which would bias a long sum.
      f32 part[4] = {};
#pragma unroll
      for (int k = 0; k < kRows / 8; ++k) {
        const int even = 8 * k + threadIdx.x % 4 * 2;
        const int column = 8 * n + threadIdx.x % 32 / 4;
        multiply_add(part, weights.blocks[k], row(even)[column], row(even + 1)[column]);
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) sum.blocks[n][i] += part[i];
    }
  }
};

/// Calls `use(first row, tile of a, tile of b)` for the rows from `first` to `end`, while the next tiles are fetched.
/// The whole block must call it.
template <int kRows, int kColumns, int kPack, class Use>
inline void stream_tiles(const Matrix& a, const Matrix& b, int first, int end, Use use) {
  __shared__ Tile<kRows, kColumns> tiles[2][2];
  const auto fetch = [&](int stage, int start) {
    if (start >= end) return;
    tiles[stage][0].template fetch<kPack>(a, start);
    tiles[stage][1].template fetch<kPack>(b, start);
  };
  fetch(0, first);
  for (int start = first, stage = 0; start < end; start += kRows, stage ^= 1) {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    fetch(stage ^ 1, start + kRows);
    use(start, tiles[stage][0], tiles[stage][1]);
  }
  __syncthreads();
}

}  // namespace reel::element
