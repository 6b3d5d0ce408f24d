#pragma once

#include "cuda/device/block_scan.cuh"

namespace reel::element {

/// A state that one block hands to others, in memory that starts as zeros. Each word carries its own mark of being
/// written, so no fence is needed.
template <class State>
struct Mailbox {
  using Words = block::Words<State>;
  volatile u64 marked[Words::kCount];

  void post(const State& state) {
    const auto all = bit_cast<Words>(state);
#pragma unroll
    for (int i = 0; i < Words::kCount; ++i) marked[i] = u64{1} << 32 | all.words[i];
  }

  State await() const {
    Words all;
#pragma unroll
    for (int i = 0; i < Words::kCount; ++i) {
      u64 word = marked[i];
      while (word == 0) word = marked[i];
      all.words[i] = static_cast<u32>(word);
    }
    return bit_cast<State>(all);
  }
};

/// Scans rows that follow one another in memory, in a single pass. Blocks take equal tiles of the flat array wherever
/// the rows begin, so every length gets aligned packs. A position counts in the order of the scan.
///
/// A tile that begins within a row joins the totals of the tiles before it in its group, and of the groups before that.
/// The order of those joins is fixed, so results repeat bit for bit. As blocks start in order, the wait always ends.
template <class State, class In, class Out, class Index, int kWidth, bool kReverse>
struct RowScanKernel {
  using Value = typename State::Value;
  static constexpr int kPacks = 16 / kWidth;
  static constexpr int kWarpElements = block::kLanes * 16;
  static constexpr int kTileElements = block::kWarps * kWarpElements;

  const In* inputs[2];
  Out* result;
  /// Null if no row crosses from one tile into the next.
  Mailbox<State>* tiles;
  Mailbox<State>* groups;
  i64 count;
  i64 length;
  /// In reverse the scan starts at the end of the last pack, and so outside the array. This is the column there.
  i64 first_column;

  Index column_of(Index position) const {
    return (position + static_cast<Index>(first_column)) % static_cast<Index>(length);
  }

  /// Where the pack at `position` starts. Beyond either end of the array, that is `count` or more.
  Index address_of(Index position) const {
    return kReverse ? (static_cast<Index>(count) - 1) / kWidth * kWidth - position : position;
  }

  static constexpr int lane_of(int step) { return kReverse ? kWidth - 1 - step : step; }

  void load(Index position, State (&states)[kWidth]) const {
    const Index address = address_of(position);
    const Index valid = address < static_cast<Index>(count) ? static_cast<Index>(count) - address : 0;
    Pack<In, kWidth> packs[State::kInputs] = {};
#pragma unroll
    for (int input = 0; input < State::kInputs; ++input) {
      if (valid >= kWidth) {
        packs[input] = *reinterpret_cast<const Pack<In, kWidth>*>(inputs[input] + address);
      } else {
#pragma unroll
        for (int i = 0; i < kWidth - 1; ++i) {
          if (i < valid) packs[input].lanes[i] = inputs[input][address + i];
        }
      }
    }
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      states[i] = State::of(convert<Value>(packs[0].lanes[lane_of(i)]),
                            convert<Value>(packs[State::kInputs - 1].lanes[lane_of(i)]));
    }
  }

  void store(Index position, const State (&states)[kWidth]) const {
    const Index address = address_of(position);
    if (address >= static_cast<Index>(count)) return;
    Pack<Out, kWidth> pack;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) pack.lanes[lane_of(i)] = convert<Out>(states[i].value);
    if (address + kWidth <= static_cast<Index>(count)) {
      *reinterpret_cast<Pack<Out, kWidth>*>(result + address) = pack;
      return;
    }
#pragma unroll
    for (int i = 0; i < kWidth - 1; ++i) {
      if (address + i < static_cast<Index>(count)) result[address + i] = pack.lanes[i];
    }
  }

  /// How many elements from `column` on belong to a row that began before it.
  Index continuing(Index column) const { return column == 0 ? 0 : static_cast<Index>(length) - column; }

  /// Scans one pack of each lane, after the warp's earlier ones, whose total is `carry`. Returns the new total.
  State scan_packs(Index position, State (&states)[kWidth], const State& carry) const {
    Index column = column_of(position);
    const Index continued = continuing(column);
#pragma unroll
    for (int i = 1; i < kWidth; ++i) {
      column = column + 1 == static_cast<Index>(length) ? 0 : column + 1;
      if (column != 0) states[i] = states[i - 1].then(states[i]);
    }
    const int lane = block::lane();
    const bool continues_carry = column / kWidth > static_cast<Index>(lane);
    State through = block::warp_scan(states[kWidth - 1], continues_carry ? lane : static_cast<int>(column / kWidth));
    if (continues_carry) through = carry.then(through);
    const State before = block::from_earlier_lane(through, 1);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (i < continued) states[i] = (lane == 0 ? carry : before).then(states[i]);
    }
    return block::from_lane(through, block::kLanes - 1);
  }

  static State await_all(const Mailbox<State>* boxes, u32 first, u32 end) {
    State total = State::start();
    for (u32 box = first; box < end; box += kBlockThreads) {
      total =
          total.then(block::scan(box + threadIdx.x < end ? boxes[box + threadIdx.x].await() : State::start()).total);
    }
    return total;
  }

  /// Posts the total of this tile's last row, and returns that of its first row's elements in earlier tiles.
  State exchange(const State& last_row, bool begins_a_row) const {
    const u32 tile = blockIdx.x;
    const u32 group = tile / kBlockThreads;
    if (threadIdx.x == 0) tiles[tile].post(last_row);
    const Index start = static_cast<Index>(tile) * kTileElements;
    const u32 first_tile = tile == 0 ? 0 : static_cast<u32>((start - column_of(start)) / kTileElements);
    const State in_group = await_all(tiles, max(first_tile, group * kBlockThreads), tile);
    if (threadIdx.x == 0 && (tile + 1) % kBlockThreads == 0) {
      groups[group].post(begins_a_row ? last_row : in_group.then(last_row));
    }
    return await_all(groups, first_tile / kBlockThreads, group).then(in_group);
  }

  void run() const {
    __shared__ State warp_totals[block::kWarps];
    __shared__ bool warp_begins_a_row[block::kWarps];
    const Index warp_start = static_cast<Index>(blockIdx.x) * kTileElements + block::warp() * kWarpElements;
    const auto offset_of = [](int pack) { return static_cast<Index>((pack * block::kLanes + block::lane()) * kWidth); };

    State states[kPacks][kWidth];
#pragma unroll
    for (int pack = 0; pack < kPacks; ++pack) load(warp_start + offset_of(pack), states[pack]);
    State carry = State::start();
#pragma unroll
    for (int pack = 0; pack < kPacks; ++pack) carry = scan_packs(warp_start + offset_of(pack), states[pack], carry);

    const Index continued = continuing(column_of(warp_start));
    if (block::lane() == 0) {
      warp_totals[block::warp()] = carry;
      warp_begins_a_row[block::warp()] = continued < kWarpElements;
    }
    __syncthreads();

    State total = State::start(), before = total;
    bool begins_a_row = false, begins_before = false;
#pragma unroll
    for (int warp = 0; warp < block::kWarps; ++warp) {
      if (warp == block::warp()) {
        before = total;
        begins_before = begins_a_row;
      }
      total = warp_begins_a_row[warp] ? warp_totals[warp] : total.then(warp_totals[warp]);
      begins_a_row |= warp_begins_a_row[warp];
    }
    if (tiles != nullptr) {
      const State earlier = exchange(total, begins_a_row);
      if (!begins_before) before = earlier.then(before);
    }

#pragma unroll
    for (int pack = 0; pack < kPacks; ++pack) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (offset_of(pack) + i < continued) states[pack][i] = before.then(states[pack][i]);
      }
      store(warp_start + offset_of(pack), states[pack]);
    }
  }
};

/// Scans the middle dimension of [outer, length, inner]. A block takes `blockDim.x` lines side by side, and its
/// `blockDim.y` rows of threads take successive stretches of them.
template <class State, class In, class Out, class Index, bool kReverse>
struct ColumnScanKernel {
  using Value = typename State::Value;
  static constexpr int kStretch = 16;

  const In* inputs[2];
  Out* result;
  i64 lines;
  i64 length;
  i64 inner;

  void run() const {
    __shared__ State totals[kBlockThreads];
    const auto steps = static_cast<Index>(length), stride = static_cast<Index>(inner);
    // Spare threads repeat the last line, since they must reach the barriers.
    const Index line = min(static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x, static_cast<Index>(lines) - 1);
    const Index origin = line / stride * stride * steps + line % stride;
    const auto address_of = [&](Index step) { return origin + (kReverse ? steps - 1 - step : step) * stride; };

    State carry = State::start();
    for (Index round = 0; round < steps; round += blockDim.y * kStretch) {
      const Index first = round + threadIdx.y * kStretch;
      State states[kStretch];
#pragma unroll
      for (int i = 0; i < kStretch; ++i) {
        const Index address = address_of(min(first + i, steps - 1));
        states[i] = State::of(convert<Value>(inputs[0][address]), convert<Value>(inputs[State::kInputs - 1][address]));
      }
#pragma unroll
      for (int i = 1; i < kStretch; ++i) states[i] = states[i - 1].then(states[i]);
      totals[threadIdx.y * blockDim.x + threadIdx.x] = states[kStretch - 1];
      __syncthreads();
      State before = carry;
      for (u32 row = 0; row < blockDim.y; ++row) {
        if (row == threadIdx.y) before = carry;
        carry = carry.then(totals[row * blockDim.x + threadIdx.x]);
      }
      __syncthreads();
#pragma unroll
      for (int i = 0; i < kStretch; ++i) {
        if (first + i < steps) result[address_of(first + i)] = convert<Out>(before.then(states[i]).value);
      }
    }
  }
};

}  // namespace reel::element
