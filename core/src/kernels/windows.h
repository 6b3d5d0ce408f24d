#pragma once

#include "kernels/element.h"

// Which pixels a window covers, and which windows cover a pixel.
namespace reel::element {

/// A positive number that many others are divided by. A multiplication is several times faster than a division.
struct Divisor {
  i64 value;
  i64 multiplier;
  i64 shift;

  /// The multiplier is 2^shift / value rounded up, which is exact enough for every dividend below 2^31.
  static Divisor of(i64 value) {
    i64 shift = 31;
    while (shift < 62 && (i64{1} << (shift - 31)) < value) ++shift;
    return {value, ((i64{1} << shift) + value - 1) / value, shift};
  }

  /// For a `dividend` that is not negative.
  template <class Index>
  Index into(Index dividend) const {
    if constexpr (sizeof(Index) == 8) {
      if ((dividend | value) >> 31 != 0) return dividend / value;
    }
    return static_cast<Index>(u64{static_cast<u32>(dividend)} * static_cast<u32>(multiplier) >>
                              static_cast<u32>(shift));
  }
};

/// Some of the pixels of one image.
template <class Index>
struct Box {
  Index begin[3] = {0, 0, 0};
  Index end[3] = {1, 1, 1};
  Index step[3] = {1, 1, 1};

  template <class Visit>
  void each(const Visit& visit) const {
    for (Index z = begin[0]; z < end[0]; z += step[0]) {
      for (Index y = begin[1]; y < end[1]; y += step[1]) {
        for (Index x = begin[2]; x < end[2]; x += step[2]) visit(z, y, x);
      }
    }
  }
};

template <class Index>
struct Pixel {
  Index image = 0;
  Index at[3] = {};
};

/// A batch of channels-last images, whose channels move in packs. Those with fewer than three axes use the last ones.
/// `Index` is signed, and holds every offset and coordinate.
template <class Index, int kRank>
struct Images {
  Divisor sizes[3];
  Divisor packs;

  Index size(int axis) const { return axis < 3 - kRank ? 1 : static_cast<Index>(sizes[axis].value); }
  Index pixels() const { return size(0) * size(1) * size(2); }
  /// The number of a pixel within its image.
  Index place(Index z, Index y, Index x) const { return (z * size(1) + y) * size(2) + x; }
  /// In packs.
  Index offset(Index image, Index place) const { return (image * pixels() + place) * static_cast<Index>(packs.value); }

  /// The pixel that has `number` in the whole batch.
  Pixel<Index> pixel(Index number) const {
    Pixel<Index> pixel;
    for (int i = 2; i >= 3 - kRank; --i) {
      const Index outer = sizes[i].into(number);
      pixel.at[i] = number - outer * size(i);
      number = outer;
    }
    pixel.image = number;
    return pixel;
  }

  template <class Visit>
  void each_place(const Box<Index>& box, const Visit& visit) const {
    box.each([&](Index z, Index y, Index x) { visit(place(z, y, x)); });
  }
};

/// One pack of one pixel: what a GPU thread works on.
template <class Index>
struct Item {
  Pixel<Index> pixel;
  Index pack;
  /// Among all the packs of the batch.
  Index position;
};

struct WindowAxis {
  Divisor stride, dilation;
  i64 kernel, padding, reach;
};

/// Its bytes are the same for all template arguments.
template <class Index, int kRank>
struct Windows {
  static constexpr int kFirstAxis = 3 - kRank;

  Images<Index, kRank> input, output;
  WindowAxis axes[3];
  /// If not zero, the windows are bins, and `axes` does not count.
  i64 adaptive;

  /// Where window number `window` starts along an axis. That may be in the padding.
  Index start(int axis, Index window) const {
    return window * static_cast<Index>(axes[axis].stride.value) - static_cast<Index>(axes[axis].padding);
  }

  /// The input pixels in the window of an output pixel.
  Box<Index> window_of(const Pixel<Index>& pixel) const {
    if (adaptive != 0) return bins(pixel, output, input);
    Box<Index> box;
    for (int i = kFirstAxis; i < 3; ++i) {
      const Index first = start(i, pixel.at[i]);
      box.step[i] = static_cast<Index>(axes[i].dilation.value);
      box.begin[i] = first >= 0 ? first : first + axes[i].dilation.into(box.step[i] - 1 - first) * box.step[i];
      box.end[i] = lesser(first + static_cast<Index>(axes[i].reach), input.size(i));
    }
    return box;
  }

  /// The output pixels whose windows stretch over an input pixel. Dilated ones may have it in a gap.
  Box<Index> windows_over(const Pixel<Index>& pixel) const {
    if (adaptive != 0) return bins(pixel, input, output);
    Box<Index> box;
    for (int i = kFirstAxis; i < 3; ++i) {
      const Index padded = pixel.at[i] + static_cast<Index>(axes[i].padding);
      const auto reach = static_cast<Index>(axes[i].reach);
      box.begin[i] = padded < reach ? 0 : axes[i].stride.into(padded - reach) + 1;
      box.end[i] = lesser(axes[i].stride.into(padded) + 1, output.size(i));
    }
    return box;
  }

  /// For windows that do not overlap: that of an output pixel, and what follows it up to the next. Cells tile the
  /// image.
  Box<Index> cell_of(const Pixel<Index>& pixel) const {
    Box<Index> box;
    for (int i = kFirstAxis; i < 3; ++i) {
      box.begin[i] = pixel.at[i] == 0 ? 0 : start(i, pixel.at[i]);
      box.end[i] = pixel.at[i] + 1 == output.size(i) ? input.size(i) : start(i, pixel.at[i] + 1);
    }
    return box;
  }

  /// The pixels of `other` that a pixel of `own` touches when one image is laid over the other.
  static Box<Index> bins(const Pixel<Index>& pixel, const Images<Index, kRank>& own,
                         const Images<Index, kRank>& other) {
    Box<Index> box;
    for (int i = kFirstAxis; i < 3; ++i) {
      box.begin[i] = own.sizes[i].into(pixel.at[i] * other.size(i));
      box.end[i] = own.sizes[i].into((pixel.at[i] + 1) * other.size(i) - 1) + 1;
    }
    return box;
  }

  static Index lesser(Index a, Index b) { return a < b ? a : b; }
};

/// Writes `values` as one pack.
template <template <class, int> class Pack, class T, class Value, int kWidth>
inline void store_lanes(Pack<T, kWidth>* to, const Value (&values)[kWidth]) {
  Pack<T, kWidth> pack;
  for (int i = 0; i < kWidth; ++i) pack.lanes[i] = convert<T>(values[i]);
  *to = pack;
}

}  // namespace reel::element
