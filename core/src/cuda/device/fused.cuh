#pragma once

#include "cuda/device/cursor.cuh"
#include "cuda/device/generate.cuh"
#include "cuda/device/lines.cuh"
#include "cuda/device/merge.cuh"
#include "kernels/reducers.h"

// The frame of a fused loop over rows and columns. A team of `kLanes` threads takes a row, or a tile of one, and each
// thread stays in its own columns, so that it loads a column's values once and sums down the columns in registers.
// No step uses atomics, so results repeat bit for bit.
namespace reel::element {

/// A thread's values of something, or one that stands for them all.
template <class T, int kCount>
struct Values {
  T lanes[kCount];
  T operator[](int i) const { return lanes[kCount == 1 ? 0 : i]; }
};

/// `value` as it would come back from memory. It does not contract into the next step's arithmetic, so a step that is
/// computed again gives the same bits.
template <class To, class From>
inline To rounded(From value) {
  if constexpr (kSame<To, f32> && kSame<From, f32>) return __fadd_rn(value, -0.0F);
  if constexpr (kSame<To, f64> && kSame<From, f64>) return __dadd_rn(value, -0.0);
  return convert<To>(value);
}

inline void prefetch_to_cache(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// A load that the compiler cannot put off until its use, where it would wait alone instead of with others.
template <class T>
inline T load_now(const T* address) {
#ifdef __CUDA_ARCH__
  u32 words[sizeof(T) / 4];
  unrolled<sizeof(T) / 4>([&](int i) {
    asm volatile("ld.volatile.global.u32 %0, [%1];" : "=r"(words[i]) : "l"(reinterpret_cast<const u32*>(address) + i));
  });
  T value;
  memcpy(&value, words, sizeof(T));
  return value;
#else
  return *address;
#endif
}

/// Room for a pack of reducers from each thread.
__shared__ u64 reducer_words[(kBlockThreads + 1) * 12];

template <class Reducer>
inline Reducer* shared_reducers() {
  return reinterpret_cast<Reducer*>(reducer_words);
}

/// Merges each thread's `kCount` reducers with those of its lane in the other teams. `take` gets each result, with
/// its position in the tile. The whole block must call it.
template <int kLanes, int kCount, class Reducer, class Take>
inline void merge_teams(const Reducer* own, Take take) {
  constexpr int kColumns = kLanes * kCount;
  constexpr int kHelpers = kColumns <= 8     ? 32
                           : kColumns <= 16  ? 16
                           : kColumns <= 32  ? 8
                           : kColumns <= 64  ? 4
                           : kColumns <= 128 ? 2
                                             : 1;
  constexpr int kPitch = kBlockThreads + 1;  // Keeps a lane's columns in different banks.
  Reducer* shared = shared_reducers<Reducer>();
  __syncthreads();
  unrolled<kCount>([&](int i) { shared[i * kPitch + threadIdx.x] = own[i]; });
  __syncthreads();
#pragma unroll 1
  for (int first = 0; first < kColumns; first += kBlockThreads / kHelpers) {
    const int column = first + threadIdx.x / kHelpers;
    Reducer total = Reducer::start();
    for (int team = threadIdx.x % kHelpers; column < kColumns && team < kBlockThreads / kLanes; team += kHelpers) {
      total.merge(shared[column % kCount * kPitch + team * kLanes + column / kCount]);
    }
#pragma unroll
    for (int half = kHelpers / 2; half > 0; half /= 2) total.merge(shuffle_down(total, half));
    if (column < kColumns && threadIdx.x % kHelpers == 0) take(column, total);
  }
}

/// A thread has `kHeld` packs of `kWidth` in each of `kUnroll` rows at a time. blockIdx.x is the tile of the columns,
/// and the blocks along y share out the rows. Several short rows may be seen as one, whose columns then repeat after
/// `period`. A block of the launch that merges the sums takes `kFinishedColumns`, and each of its threads `kShare`
/// parts.
template <class Index, int kOperands, int kRank, int kWidth, int kLanes, int kHeld, int kUnroll, int kFinishedColumns,
          int kShare>
struct FusedKernel {
  static constexpr int kElements = kWidth * kHeld;
  static constexpr int kTeams = kBlockThreads / kLanes;
  static constexpr int kTile = kLanes * kElements;

  Argument arguments[kOperands];
  Walk<Index, kRank, kOperands> rows;
  i64 columns, period, parts;
  i64 is_reversed;
  /// For each reduction down the columns, the blocks' results, as [parts, columns].
  char* partials;
  i64 partial_bytes;
  const FaultSlot* fault_slot;

  /// Truth values as they were loaded.
  struct Bits {
    u32 bytes[kHeld];
    u32 shifts[kHeld];
    boolean operator[](int i) const {
      return {static_cast<u8>((bytes[i / kWidth] >> (shifts[i / kWidth] + i % kWidth)) & 1)};
    }
  };

  /// A thread's place in one row. Without a row of its own it reads the first, since it must still reach the barriers.
  struct Row {
    const FusedKernel* kernel;
    Index number;
    bool active;
    Index offsets[kOperands];

    static Index column(int pack) {
      return (static_cast<Index>(blockIdx.x) * kHeld + pack) * (kLanes * kWidth) + threadIdx.x % kLanes * kWidth;
    }
    bool has(int pack) const { return column(pack) < static_cast<Index>(kernel->columns); }

    /// `Step::strided` stands for packs that are not aligned.
    template <class T, Step kStep>
    auto load(int operand) const {
      const Argument& argument = kernel->arguments[operand];
      const T* data = static_cast<const T*>(argument.data) + offsets[operand];
      if constexpr (kStep == Step::number) {
        return Values<T, 1>{{argument.template number<T>()}};
      } else if constexpr (kStep == Step::same) {
        return Values<T, 1>{{*data}};
      } else if constexpr (kStep == Step::bits) {
        Bits bits;
        unrolled<kHeld>([&](int pack) {
          const Index position = offsets[operand] + (has(pack) ? column(pack) : 0);
          bits.bytes[pack] = static_cast<const u8*>(argument.data)[position / 8];
          bits.shifts[pack] = kWidth < 8 ? position % 8 : 0;
        });
        return bits;
      } else {
        Values<T, kElements> values;
        unrolled<kHeld>([&](int pack) {
          const Index first = has(pack) ? column(pack) : 0;
          Pack<T, kWidth> loaded;
          if constexpr (kStep == Step::dense) {
            loaded = load_pack<kWidth>(data + first);
          } else {
            unrolled<kWidth>([&](int i) { loaded.lanes[i] = data[first + i]; });
          }
          unrolled<kWidth>([&](int i) { values.lanes[pack * kWidth + i] = loaded.lanes[i]; });
        });
        return values;
      }
    }

    template <class T>
    void prefetch(int operand) const {
      const T* data = static_cast<const T*>(kernel->arguments[operand].data) + offsets[operand];
      unrolled<kHeld>([&](int pack) { prefetch_to_cache(data + (has(pack) ? column(pack) : 0)); });
    }

    template <class T>
    Values<T, kElements> load_periodic(int operand) const {
      const T* data = static_cast<const T*>(kernel->arguments[operand].data);
      Values<T, kElements> values;
      unrolled<kElements>([&](int i) {
        values.lanes[i] = data[(column(i / kWidth) + i % kWidth) % static_cast<Index>(kernel->period)];
      });
      return values;
    }

    template <class T, Step kStep, int kSize>
    void store(int operand, const Values<T, kSize>& values) const {
      T* data = static_cast<T*>(kernel->arguments[operand].data) + offsets[operand];
      if constexpr (kStep == Step::same) {
        if (active && column(0) == 0) *data = values[0];
      } else if constexpr (kStep == Step::bits) {
        static_assert(kWidth == 8);
        unrolled<kHeld>([&](int pack) {
          u32 byte = 0;
          unrolled<kWidth>([&](int i) { byte |= convert<u32>(values[pack * kWidth + i]) << i; });
          u8* bytes = static_cast<u8*>(kernel->arguments[operand].data);
          if (active && has(pack)) bytes[(offsets[operand] + column(pack)) / 8] = byte;
        });
      } else {
        unrolled<kHeld>([&](int pack) {
          if (!active || !has(pack)) return;
          Pack<T, kWidth> stored;
          unrolled<kWidth>([&](int i) { stored.lanes[i] = values[pack * kWidth + i]; });
          if constexpr (kStep == Step::dense) {
            *reinterpret_cast<Pack<T, kWidth>*>(data + column(pack)) = stored;
          } else {
            unrolled<kWidth>([&](int i) { data[column(pack) + i] = stored.lanes[i]; });
          }
        });
      }
    }

    Values<f32, kElements> draw(u64 seed, u64 stream) const {
      Values<f32, kElements> values;
      unrolled<kHeld>([&](int pack) {
        const i64 position = number * kernel->columns + column(pack);
        const auto draws = generate_pack < Sequence::uniform, f32, kWidth<4 ? 4 : kWidth>(position & -4, seed, stream);
        unrolled<kWidth>(
            [&](int i) { values.lanes[pack * kWidth + i] = draws.lanes[kWidth < 4 ? position % 4 + i : i]; });
      });
      return values;
    }

    /// Every thread of the team gets the same result. The whole block must call it.
    template <class Reducer, class T>
    Reducer across(const Values<T, kElements>& terms) const {
      constexpr int kWarp = 32;
      constexpr int kNear = kLanes < kWarp ? kLanes : kWarp;
      Reducer reducer = Reducer::start();
      unrolled<kElements>([&](int i) {
        if (has(i / kWidth)) reducer.take(terms[i], 0);
      });
#pragma unroll
      for (int half = kNear / 2; half > 0; half /= 2) reducer.merge(shuffle_down(reducer, half));
      if constexpr (kLanes <= kWarp) {
        return shuffle_from(reducer, threadIdx.x % kWarp / kLanes * kLanes);
      } else {
        Reducer* warps = shared_reducers<Reducer>();
        __syncthreads();
        if (threadIdx.x % kWarp == 0) warps[threadIdx.x / kWarp] = reducer;
        __syncthreads();
        warps += threadIdx.x / kLanes * (kLanes / kWarp);
        reducer = warps[0];
        unrolled<kLanes / kWarp - 1>([&](int i) { reducer.merge(warps[i + 1]); });
        return reducer;
      }
    }

    template <class Reducer, class T>
    void down(Values<Reducer, kElements>& reducers, const Values<T, kElements>& terms) const {
      if (active) unrolled<kElements>([&](int i) { reducers.lanes[i].take(terms[i], 0); });
    }
  };

  /// A thread's place once the columns have been reduced. If `kTogether`, a warp shares each column.
  template <bool kTogether>
  struct Column {
    const FusedKernel* kernel;
    Index number;

    bool exists() const {
      return number < static_cast<Index>(kernel->period) && (!kTogether || threadIdx.x < 32 * kFinishedColumns);
    }

    template <class T, Step kStep>
    Values<T, 1> load(int operand) const {
      const Argument& argument = kernel->arguments[operand];
      if constexpr (kStep == Step::number) return {{argument.template number<T>()}};
      return {{static_cast<const T*>(argument.data)[kStep != Step::same && exists() ? number : 0]}};
    }

    template <class T, Step kStep>
    void store(int operand, const Values<T, 1>& values) const {
      if (exists() && (!kTogether || threadIdx.x % 32 == 0))
        static_cast<T*>(kernel->arguments[operand].data)[number] = values[0];
    }

    /// Where this thread's share of a reduction's parts has its element `i`.
    Index part_at(int i) const { return threadIdx.x / kFinishedColumns + i * (kBlockThreads / kFinishedColumns); }
    Index part_count() const {
      return kernel->parts * (static_cast<Index>(kernel->columns) / static_cast<Index>(kernel->period));
    }

    template <class Reducer>
    auto share(int reduction) const {
      const Reducer* all = kernel->template partials_of<Reducer>(reduction);
      if constexpr (kTogether) {
        const auto period = static_cast<Index>(kernel->period);
        const Index column =
            ::min(static_cast<Index>(blockIdx.x * kFinishedColumns + threadIdx.x % kFinishedColumns), period - 1);
        Values<Reducer, kShare> parts;
        unrolled<kShare>(
            [&](int i) { parts.lanes[i] = load_now(all + ::min(part_at(i), part_count() - 1) * period + column); });
        return parts;
      } else {
        return Values<Reducer, 1>{{all[number]}};
      }
    }

    template <class Reducer, int kCount>
    Reducer merged(const Values<Reducer, kCount>& parts) const {
      if constexpr (!kTogether) return parts[0];
      Reducer own = Reducer::start();
      unrolled<kCount>([&](int i) { own.merge(part_at(i) < part_count() ? parts[i] : Reducer::start()); });
      merge_teams<kFinishedColumns, 1>(&own, [&](int, const Reducer& total) { own = total; });
      return own;
    }
  };

  i64 row_divisor(i64 correction) const { return ::max(columns - correction, 0L); }
  i64 column_divisor(i64 correction) const { return ::max(rows.count * (columns / period) - correction, 0L); }
  bool may_update() const { return fault_slot->fault.message == 0; }

  Row first_row() const { return {this, 0, false, {}}; }

  template <class Reducer>
  static Values<Reducer, kElements> start() {
    Values<Reducer, kElements> reducers;
    unrolled<kElements>([&](int i) { reducers.lanes[i] = Reducer::start(); });
    return reducers;
  }

  /// Calls `load` for several rows, and then `compute` with what each gave. `prefetch` gets the rows after those, which
  /// keeps bytes in flight during the arithmetic and takes no registers.
  template <class Load, class Prefetch, class Compute>
  void each_row(Load load, Prefetch prefetch, Compute compute) const {
    const auto count = static_cast<Index>(rows.count);
    const Index batches = (count + kTeams * kUnroll - 1) / (kTeams * kUnroll);
    const auto row_at = [&](Index turn, int i) {
      const Index number =
          ((is_reversed != 0 ? batches - 1 - turn : turn) * kUnroll + i) * kTeams + threadIdx.x / kLanes;
      Row row{this, 0, number < count && threadIdx.x < kTeams * kLanes};
      row.number = row.active ? number : 0;
      rows.locate(row.number, row.offsets);
      return row;
    };
#pragma unroll 1
    for (Index turn = blockIdx.y; turn < batches; turn += gridDim.y) {
      decltype(load(first_row())) loaded[kUnroll];
      unrolled<kUnroll>([&](int i) { loaded[i] = load(row_at(turn, i)); });
      if (turn + gridDim.y < batches) unrolled<kUnroll>([&](int i) { prefetch(row_at(turn + gridDim.y, i)); });
      unrolled<kUnroll>([&](int i) { compute(row_at(turn, i), loaded[i]); });
    }
  }

  template <class Reducer>
  Reducer* partials_of(int reduction) const {
    return reinterpret_cast<Reducer*>(partials + reduction * partial_bytes);
  }

  template <class Reducer>
  void store_partials(int reduction, const Values<Reducer, kElements>& reducers) const {
    unrolled<kHeld>([&](int pack) {
      merge_teams<kLanes, kWidth>(reducers.lanes + pack * kWidth, [&](int position, const Reducer& total) {
        const Index column = blockIdx.x * kTile + pack * (kLanes * kWidth) + position;
        if (column < static_cast<Index>(columns))
          partials_of<Reducer>(reduction)[blockIdx.y * columns + column] = total;
      });
    });
  }

  template <class Rows>
  void run(Rows body) const {
    body(*this);
  }

  /// Where `finish` follows, whose few blocks may as well be waiting.
  template <class Rows>
  void start_sums(Rows body) const {
    admit_successor();
    body(*this);
  }

  /// Where a block has seen all the rows of its columns, and can finish them itself.
  template <class Rows, class Columns>
  void run(Rows body, Columns finish_column) const {
    body(*this);
    __syncthreads();
    const Index end = ::min(static_cast<Index>(columns), static_cast<Index>(blockIdx.x + 1) * kTile);
    for (Index column = blockIdx.x * kTile + threadIdx.x; column < end; column += kBlockThreads) {
      finish_column(*this, Column<false>{this, column});
    }
  }

  template <class Columns>
  void finish(Columns finish_column) const {
    finish_column(*this, Column<true>{this, blockIdx.x * kFinishedColumns + threadIdx.x / 32});
  }
};

}  // namespace reel::element
