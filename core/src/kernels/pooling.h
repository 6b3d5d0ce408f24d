#pragma once

#include "kernels/windows.h"

namespace reel::element {

/// For each of some channels, the first maximum of a window, or its first NaN.
template <class Real, class Index, int kWidth>
struct WindowMaximum {
  Real best[kWidth];
  Index place[kWidth];

  static WindowMaximum start(Index first) {
    WindowMaximum maximum;
    for (int i = 0; i < kWidth; ++i) maximum.best[i] = -infinity();
    for (int i = 0; i < kWidth; ++i) maximum.place[i] = first;
    return maximum;
  }
  static bool beats(Real a, Real b) { return !(a <= b) && !is_nan(b); }
  void keep_if(bool wins, int lane, Real value, Index where) {
    best[lane] = wins ? value : best[lane];
    place[lane] = wins ? where : place[lane];
  }
  template <class Values>
  void take(Values values, Index where) {
    for (int i = 0; i < kWidth; ++i) {
      const Real value = convert<Real>(values.lanes[i]);
      keep_if(beats(value, best[i]), i, value, where);
    }
  }
  void merge(const WindowMaximum& other) {
    for (int i = 0; i < kWidth; ++i) {
      const bool wins = other.place[i] < place[i] ? !beats(best[i], other.best[i]) : beats(other.best[i], best[i]);
      keep_if(wins, i, other.best[i], other.place[i]);
    }
  }
};

template <class Real, class Index, int kWidth>
struct WindowSum {
  Real total[kWidth];

  static WindowSum start(Index /*first*/) { return {}; }
  template <class Values>
  void take(Values values, Index /*where*/) {
    for (int i = 0; i < kWidth; ++i) total[i] += convert<Real>(values.lanes[i]);
  }
  void merge(const WindowSum& other) {
    for (int i = 0; i < kWidth; ++i) total[i] += other.total[i];
  }
};

/// Those that a launch has no use for are null.
struct PoolOperands {
  const void* x;
  void* y;
  /// The pixel that each window chose.
  void* places;
  const void* draws;
  const void* dy;
  void* dx;
};

/// Pooling, an item at a time. Every element of a result is written once, so nothing needs atomics or zeroed memory.
/// `Real` holds any `T` exactly, and `Place` any pixel's number within its image.
template <template <class, int> class Pack, class T, class Real, class Place, class Index, int kWidth, int kRank>
struct Pooler {
  using Values = Pack<T, kWidth>;
  using Places = Pack<Place, kWidth>;
  using Maximum = WindowMaximum<Real, Index, kWidth>;
  using Sum = WindowSum<Real, Index, kWidth>;

  PoolOperands operands;
  Windows<Index, kRank> windows;
  /// What every average divides by, or 0 if that varies.
  i64 divisor;
  i64 counts_padding;

  Values x_at(const Item<Index>& item, Index place) const {
    return static_cast<const Values*>(operands.x)[windows.input.offset(item.pixel.image, place) + item.pack];
  }
  Values dy_at(Index position) const { return static_cast<const Values*>(operands.dy)[position]; }
  Index first_of(const Box<Index>& window) const {
    return windows.input.place(window.begin[0], window.begin[1], window.begin[2]);
  }

  Real divisor_of(const Pixel<Index>& output) const {
    if (divisor != 0) return static_cast<Real>(divisor);
    const Box<Index> window = windows.window_of(output);
    Real count = 1;
    for (int i = 3 - kRank; i < 3; ++i) {
      const WindowAxis& axis = windows.axes[i];
      const Index room = windows.input.size(i) + static_cast<Index>(axis.padding) - windows.start(i, output.at[i]);
      count *= static_cast<Real>(counts_padding != 0 ? windows.lesser(static_cast<Index>(axis.kernel), room)
                                                     : window.end[i] - window.begin[i]);
    }
    return count;
  }

  // These take an item of the output, and its window.

  template <class Reducer>
  Reducer reduce(const Item<Index>& item, const Box<Index>& window) const {
    Reducer reducer = Reducer::start(first_of(window));
    windows.input.each_place(window, [&](Index place) { reducer.take(x_at(item, place), place); });
    return reducer;
  }

  template <bool kValues, bool kPlaces>
  void store(const Item<Index>& item, const Maximum& maximum) const {
    if constexpr (kValues) store_lanes(static_cast<Values*>(operands.y) + item.position, maximum.best);
    if constexpr (kPlaces) store_lanes(static_cast<Places*>(operands.places) + item.position, maximum.place);
  }

  void store_average(const Item<Index>& item, Sum sum) const {
    const Real count = divisor_of(item.pixel);
    for (int i = 0; i < kWidth; ++i) sum.total[i] /= count;
    store_lanes(static_cast<Values*>(operands.y) + item.position, sum.total);
  }

  /// Lays the window's values end to end, and takes the one that lies a uniformly drawn way along them.
  void sample(const Item<Index>& item, const Box<Index>& window) const {
    const auto uniform = static_cast<const Pack<Real, kWidth>*>(operands.draws)[item.position];
    const Sum sum = reduce<Sum>(item, window);
    Maximum chosen = Maximum::start(first_of(window));
    for (int i = 0; i < kWidth; ++i) chosen.best[i] = sum.total[i];  // It stays only if it is 0 or NaN.
    Sum before{};
    windows.input.each_place(window, [&](Index place) {
      const Values values = x_at(item, place);
      for (int i = 0; i < kWidth; ++i) {
        const Real value = convert<Real>(values.lanes[i]);
        const bool reached = before.total[i] < uniform.lanes[i] * sum.total[i] || before.total[i] == 0;
        chosen.keep_if(value > 0 && reached && !is_nan(sum.total[i]), i, value, place);
      }
      before.take(values, place);
    });
    store<true, true>(item, chosen);
  }

  /// The gradient of a maximum for its whole cell, where windows do not overlap. It finds the place unless `kSaved`.
  template <bool kSaved>
  void fill_cell(const Item<Index>& item, const Box<Index>& window) const {
    const Values gradient = dy_at(item.position);
    Places chosen;
    if constexpr (kSaved) {
      chosen = static_cast<const Places*>(operands.places)[item.position];
    } else {
      store_lanes(&chosen, reduce<Maximum>(item, window).place);
    }
    windows.input.each_place(windows.cell_of(item.pixel), [&](Index place) {
      Values routed;
      for (int i = 0; i < kWidth; ++i)
        routed.lanes[i] = chosen.lanes[i] == static_cast<Place>(place) ? gradient.lanes[i] : T{};
      static_cast<Values*>(operands.dx)[windows.input.offset(item.pixel.image, place) + item.pack] = routed;
    });
  }

  // These take an item of the input, and the windows over it.

  void collect_chosen(const Item<Index>& item, const Box<Index>& over) const {
    const auto own = static_cast<Place>(windows.input.place(item.pixel.at[0], item.pixel.at[1], item.pixel.at[2]));
    Real sums[kWidth] = {};
    windows.output.each_place(over, [&](Index place) {
      const Index position = windows.output.offset(item.pixel.image, place) + item.pack;
      const Places chosen = static_cast<const Places*>(operands.places)[position];
      const Values gradient = dy_at(position);
      for (int i = 0; i < kWidth; ++i) sums[i] += chosen.lanes[i] == own ? convert<Real>(gradient.lanes[i]) : 0;
    });
    store_lanes(static_cast<Values*>(operands.dx) + item.position, sums);
  }

  void collect_shares(const Item<Index>& item, const Box<Index>& over) const {
    Real sums[kWidth] = {};
    over.each([&](Index z, Index y, Index x) {
      const Values gradient = dy_at(windows.output.offset(item.pixel.image, windows.output.place(z, y, x)) + item.pack);
      const Real share = 1 / divisor_of({item.pixel.image, {z, y, x}});
      for (int i = 0; i < kWidth; ++i) sums[i] += convert<Real>(gradient.lanes[i]) * share;
    });
    store_lanes(static_cast<Values*>(operands.dx) + item.position, sums);
  }
};

}  // namespace reel::element
