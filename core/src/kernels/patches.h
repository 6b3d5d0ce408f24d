#pragma once

#include "kernels/windows.h"

namespace reel::element {

/// The strides of patches, in packs. A pixel's packs are neighbours.
struct PatchStrides {
  i64 image;
  i64 window[3];
  i64 kernel[3];
};

/// Copies windows to patches and adds them back, an item at a time. `Real` is the type of the sums.
template <template <class, int> class Pack, class T, class Real, class Index, int kWidth, int kRank>
struct Patcher {
  using Values = Pack<T, kWidth>;

  const Values* from;
  Values* to;
  Windows<Index, kRank> windows;
  PatchStrides strides;

  Index offset(const Item<Index>& item, const Index (&window)[3], const Index (&tap)[3]) const {
    Index offset = item.pixel.image * static_cast<Index>(strides.image) + item.pack;
    for (int i = 3 - kRank; i < 3; ++i) {
      offset += window[i] * static_cast<Index>(strides.window[i]) + tap[i] * static_cast<Index>(strides.kernel[i]);
    }
    return offset;
  }

  /// For an item of the output, and the `count` packs from it on. The padding is zero.
  void unfold(const Item<Index>& item, Index count) const {
    Box<Index> kernel;
    for (int i = 3 - kRank; i < 3; ++i) kernel.end[i] = static_cast<Index>(windows.axes[i].kernel);
    kernel.each([&](Index z, Index y, Index x) {
      const Index tap[3] = {z, y, x};
      Index at[3] = {};
      bool inside = true;
      for (int i = 3 - kRank; i < 3; ++i) {
        at[i] = windows.start(i, item.pixel.at[i]) + tap[i] * static_cast<Index>(windows.axes[i].dilation.value);
        inside = inside && at[i] >= 0 && at[i] < windows.input.size(i);
      }
      Values* patch = to + offset(item, item.pixel.at, tap);
      if (!inside) {
        for (Index pack = 0; pack < count; ++pack) patch[pack] = Values{};
        return;
      }
      const Index source = windows.input.offset(item.pixel.image, windows.input.place(at[0], at[1], at[2])) + item.pack;
      for (Index pack = 0; pack < count; ++pack) patch[pack] = from[source + pack];
    });
  }

  /// For an item of the input, and the windows over it.
  void fold(const Item<Index>& item, const Box<Index>& over) const {
    Real sums[kWidth] = {};
    over.each([&](Index z, Index y, Index x) {
      const Index window[3] = {z, y, x};
      Index tap[3] = {};
      for (int i = 3 - kRank; i < 3; ++i) {
        const Index distance = item.pixel.at[i] - windows.start(i, window[i]);
        tap[i] = windows.axes[i].dilation.into(distance);
        if (tap[i] * static_cast<Index>(windows.axes[i].dilation.value) != distance) return;
      }
      const Values values = from[offset(item, window, tap)];
      for (int i = 0; i < kWidth; ++i) sums[i] += convert<Real>(values.lanes[i]);
    });
    store_lanes(to + item.position, sums);
  }
};

}  // namespace reel::element
