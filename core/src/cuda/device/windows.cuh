#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/patches.h"
#include "kernels/pooling.h"

// Pooling, unfold and fold. A thread takes one item of the tensor that it writes.
namespace reel::element {

template <class Index, int kRank>
inline Item<Index> item_at(const Images<Index, kRank>& images, Index position) {
  const Index number = images.packs.into(position);
  return {images.pixel(number), position - number * static_cast<Index>(images.packs.value), position};
}

/// Calls `body` with this thread's item, if there is one for it among `count`.
template <class Index, int kRank, class Body>
inline void with_own_item(const Images<Index, kRank>& images, i64 count, const Body& body) {
  const Index position = thread_number<Index>();
  if (position < static_cast<Index>(count)) body(item_at(images, position));
}

/// With `kSplit`, several threads share each window, since the windows are too few to keep the GPU busy.
template <class T, class Real, class Place, class Index, int kWidth, int kRank, bool kSplit>
struct PoolKernel {
  using Work = Pooler<Pack, T, Real, Place, Index, kWidth, kRank>;

  Work pooler;
  i64 input_items;
  i64 output_items;
  /// Runs of 2^`run_bits` threads take neighbouring items, and 2^`part_bits` neighbouring runs take the same ones.
  i64 run_bits;
  i64 part_bits;

  template <bool kValues, bool kPlaces>
  void maximum() const {
    reduce<typename Work::Maximum>(
        [&](const Item<Index>& item, const auto& found) { pooler.template store<kValues, kPlaces>(item, found); });
  }
  void average() const {
    reduce<typename Work::Sum>([&](const Item<Index>& item, const auto& sum) { pooler.store_average(item, sum); });
  }
  void sample() const {
    with_window([&](const Item<Index>& item, const Box<Index>& window) { pooler.sample(item, window); });
  }
  template <bool kSaved>
  void fill_cell() const {
    with_window(
        [&](const Item<Index>& item, const Box<Index>& window) { pooler.template fill_cell<kSaved>(item, window); });
  }
  void collect_chosen() const {
    with_windows_over([&](const Item<Index>& item, const Box<Index>& over) { pooler.collect_chosen(item, over); });
  }
  void collect_shares() const {
    with_windows_over([&](const Item<Index>& item, const Box<Index>& over) { pooler.collect_shares(item, over); });
  }

  /// cuDNN starts each maximum at the lowest finite number, which it then returns for a window of -inf.
  void repair() const {
    with_window([&](const Item<Index>& item, const Box<Index>& window) {
      const auto found = static_cast<const typename Work::Values*>(pooler.operands.y)[item.position];
      bool suspect = false;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) suspect |= convert<Real>(found.lanes[i]) <= -65504;
      if (!suspect) return;
      pooler.template store<true, false>(item, pooler.template reduce<typename Work::Maximum>(item, window));
    });
  }

  template <class Body>
  void with_window(const Body& body) const {
    with_own_item(pooler.windows.output, output_items,
                  [&](const Item<Index>& item) { body(item, pooler.windows.window_of(item.pixel)); });
  }

  template <class Body>
  void with_windows_over(const Body& body) const {
    with_own_item(pooler.windows.input, input_items,
                  [&](const Item<Index>& item) { body(item, pooler.windows.windows_over(item.pixel)); });
  }

  template <class Reducer, class Finish>
  void reduce(const Finish& finish) const {
    if constexpr (kSplit) {
      reduce_together<Reducer>(finish);
    } else {
      with_window([&](const Item<Index>& item, const Box<Index>& window) {
        finish(item, pooler.template reduce<Reducer>(item, window));
      });
    }
  }

  template <class Reducer, class Finish>
  void reduce_together(const Finish& finish) const {
    __shared__ Reducer partial[kBlockThreads];
    const int run = 1 << run_bits;
    const int parts = 1 << part_bits;
    const int part = (threadIdx.x >> run_bits) & (parts - 1);
    const Index thread = thread_number<Index>();
    const Index position = (thread >> (run_bits + part_bits) << run_bits) + (thread & (run - 1));
    const bool active = position < static_cast<Index>(output_items);

    const Item<Index> item = item_at(pooler.windows.output, active ? position : Index{0});
    Reducer reducer = reduce_part<Reducer>(item, part, parts);
    // Each round's writers differ from those of the round before, so one barrier a round is enough.
    for (int half = parts / 2; half > 0; half /= 2) {
      if (part >= half && part < 2 * half) partial[threadIdx.x] = reducer;
      __syncthreads();
      if (part < half) reducer.merge(partial[threadIdx.x + half * run]);
    }
    if (active && part == 0) finish(item, reducer);
  }

  /// Over every `parts`th pixel of the item's window.
  template <class Reducer>
  Reducer reduce_part(const Item<Index>& item, int part, int parts) const {
    const Box<Index> window = pooler.windows.window_of(item.pixel);
    Index sizes[3];
#pragma unroll
    for (int i = 0; i < 3; ++i) sizes[i] = (window.end[i] - window.begin[i] + window.step[i] - 1) / window.step[i];
    const Index taps = sizes[0] * sizes[1] * sizes[2];

    Reducer reducer = Reducer::start(pooler.first_of(window));
#pragma unroll 8
    for (Index tap = part; tap < taps; tap += parts) {
      Index at[3] = {};
      Index rest = tap;
#pragma unroll
      for (int i = 2; i >= 3 - kRank; --i) {
        const Index outer = i > 3 - kRank ? rest / sizes[i] : 0;
        at[i] = window.begin[i] + (rest - outer * sizes[i]) * window.step[i];
        rest = outer;
      }
      const Index place = pooler.windows.input.place(at[0], at[1], at[2]);
      reducer.take(pooler.x_at(item, place), place);
    }
    return reducer;
  }
};

template <class T, class Real, class Index, int kWidth, int kRank>
struct PatchKernel {
  Patcher<Pack, T, Real, Index, kWidth, kRank> patcher;
  i64 items;

  void unfold() const {
    with_own_item(patcher.windows.output, items, [&](const Item<Index>& item) { patcher.unfold(item, 1); });
  }
  void fold() const {
    with_own_item(patcher.windows.input, items,
                  [&](const Item<Index>& item) { patcher.fold(item, patcher.windows.windows_over(item.pixel)); });
  }
};

}  // namespace reel::element
