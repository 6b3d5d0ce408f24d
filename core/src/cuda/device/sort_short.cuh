#pragma once

#include "cuda/device/radix.cuh"

namespace reel::element {

/// Sorts rows that fit in a tile, after narrowing longer ones down to their best candidates. Candidates keep their
/// order, and have `origins`: their positions in the input. Without those, an element is where it always was.
template <class T, class Position>
struct ShortSortKernel {
  const T* values;
  const Position* origins;
  T* kept_values;
  /// `Position`s after `select`, and i64 after `sort`.
  void* kept_origins;
  i64 rows;
  i64 length;
  /// How many of each row, or of each tile of a row, are wanted.
  i64 wanted;
  i64 passes;
  i64 descending;
  /// For `sort` the rows in a tile, and for `select` the tiles in a row.
  i64 ratio;
  i64 kept_length;

  /// The rows of a tile are sorted together, and then parted again by one more pass, whose digit is the row.
  void sort() const {
    // Wide values would leave no room for their slots, so the two take turns.
    constexpr bool kTakeTurns = sizeof(T) == 8;
    __shared__ T moved_values[radix::kTileElements];
    __shared__ unsigned short own_slots[kTakeTurns ? 1 : radix::kTileElements];
    auto* moved_slots = kTakeTurns ? reinterpret_cast<unsigned short*>(moved_values) : own_slots;
    const i64 first_row = blockIdx.x * ratio;
    const auto size = static_cast<u32>(length);
    const radix::Tile tile(static_cast<int>(min(ratio, rows - first_row) * length));
    // Exact, since a slot times the size is below 2^24.
    const u32 reciprocal = ((1U << 24) + size - 1) / size;
    const auto row_of = [&](u32 slot) { return slot * reciprocal >> 24; };

    T held[radix::kItems];
    u32 slots[radix::kItems];
    tile.each([&](int item, int slot) {
      held[item] = values[first_row * length + slot];
      slots[item] = slot;
    });
    const int key_passes = static_cast<int>(passes);
    for (int pass = 0; pass < key_passes + (ratio > 1 ? 1 : 0); ++pass) {
      u32 ranks[radix::kItems];
      const auto digit = [&](int item) {
        return pass < key_passes ? radix::digit_of(held[item], pass, descending != 0) : row_of(slots[item]);
      };
      radix::rank(tile, ranks, digit, [](u32) {});
      const auto take_values = [&] { tile.each([&](int item, int slot) { held[item] = moved_values[slot]; }); };
      tile.each([&](int item, int) { moved_values[ranks[item]] = held[item]; });
      if constexpr (kTakeTurns) {
        __syncthreads();
        take_values();
        __syncthreads();
      }
      tile.each([&](int item, int) { moved_slots[ranks[item]] = slots[item]; });
      __syncthreads();
      if constexpr (!kTakeTurns) take_values();
      tile.each([&](int item, int slot) { slots[item] = moved_slots[slot]; });
    }
    tile.each([&](int item, int slot) {
      const u32 row = row_of(slot);
      const u32 column = slot - row * size;
      if (column >= static_cast<u32>(wanted)) return;
      const i64 place = (first_row + row) * wanted + column;
      kept_values[place] = held[item];
      static_cast<i64*>(kept_origins)[place] =
          origins != nullptr ? origins[first_row * length + slots[item]] : slots[item] - row * size;
    });
  }

  /// Finds the key of the last wanted element of a tile digit by digit, and keeps the elements up to it.
  void select() const {
    using Key = decltype(sort_key(T{}));
    __shared__ u32 histogram[radix::kDigits];
    __shared__ u32 found_digit, found_before, found_count;
    const i64 row = blockIdx.x / static_cast<u32>(ratio);
    const i64 part = blockIdx.x - row * ratio;
    const i64 start = part * radix::kTileElements;
    const radix::Tile tile(static_cast<int>(min(i64{radix::kTileElements}, length - start)));
    const T* source = values + row * length + start;
    Key keys[radix::kItems];
    tile.each([&](int item, int slot) { keys[item] = sort_key(source[slot], descending != 0); });

    // Keys whose `known` bits are below `bound` are kept, and the first `ties` of those that equal it.
    Key known = 0, bound = 0;
    u32 ties = min(static_cast<int>(wanted), tile.count);
    for (int shift = 8 * (sizeof(T) - 1); shift >= 0; shift -= 8) {
      histogram[threadIdx.x] = 0;
      __syncthreads();
      tile.each([&](int item, int) {
        if ((keys[item] & known) == bound) atomicAdd(&histogram[(keys[item] >> shift) % radix::kDigits], 1U);
      });
      __syncthreads();
      const u32 count = histogram[threadIdx.x];
      const u32 before = block::sum_before(count);
      if (before < ties && ties <= before + count) {
        found_digit = threadIdx.x;
        found_before = before;
        found_count = count;
      }
      __syncthreads();
      known |= Key{radix::kDigits - 1} << shift;
      bound |= Key{found_digit} << shift;
      ties -= found_before;
      if (ties == found_count) break;
    }

    // The low half of a tally counts keys below the bound, and the high half those that equal it.
    const auto tally_of = [&](int item) {
      return (keys[item] & known) < bound ? 1U : ((keys[item] & known) == bound ? 1U << 16 : 0U);
    };
    u32 own = 0;
    tile.each([&](int item, int) { own += tally_of(item); });
    u32 seen = block::from_lane(block::sum_before(own), 0);
#pragma unroll
    for (int item = 0; item < radix::kItems; ++item) {
      const int slot = tile.slot(item);
      const u32 tally = item < tile.items && slot < tile.count ? tally_of(item) : 0;
      if (!__any_sync(block::kAllLanes, tally != 0)) continue;
      const u32 through = seen + block::warp_scan(RunningSum<u32>{tally}, block::lane()).value;
      seen = block::from_lane(through, block::kLanes - 1);
      if (tally == 0 || (tally != 1 && through >> 16 > ties)) continue;
      const i64 place = row * kept_length + part * wanted + (through & 0xFFFF) + min(through >> 16, ties) - 1;
      kept_values[place] = source[slot];
      static_cast<Position*>(kept_origins)[place] =
          origins != nullptr ? origins[row * length + start + slot] : start + slot;
    }
  }
};

}  // namespace reel::element
