#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/primitives.h"

namespace reel::element {

/// Max pooling of channels-last images. A thread takes `kWidth` channels of one pixel of the tensor that it writes,
/// so the backward pass gathers, and needs neither atomics nor zeroed memory. `Real` holds any `T` exactly.
template <class T, class Real, class Index, int kWidth>
struct MaxPoolKernel {
  using Channels = Pack<T, kWidth>;
  struct Axis {
    i64 input_size, output_size, kernel, stride, padding;

    int first_input(int output) const { return max(start(output), 0); }
    int end_input(int output) const { return min(start(output) + int(kernel), int(input_size)); }
    int start(int output) const { return output * int(stride) - int(padding); }
    int first_output(int input) const { return max(input + int(padding) - int(kernel) + int(stride), 0) / int(stride); }
    int end_output(int input) const { return min((input + int(padding)) / int(stride) + 1, int(output_size)); }
  };
  struct Pixel {
    Index image;
    int row, column;
    Index pack;
  };

  const Channels* x;
  Channels* y;
  const Channels* dy;
  Channels* dx;
  i64 threads;
  i64 packs_per_pixel;
  Axis rows, columns;

  void forward() const {
    const Index position = thread_number<Index>();
    if (position < static_cast<Index>(threads)) pool(position);
  }

  /// cuDNN starts each maximum at the lowest finite number, which it then returns for a window of -inf.
  void repair() const {
    const Index position = thread_number<Index>();
    if (position >= static_cast<Index>(threads)) return;
    const Channels found = y[position];
    bool suspect = false;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) suspect |= convert<Real>(found.lanes[i]) <= -65504;
    if (suspect) pool(position);
  }

  void backward() const {
    const Index position = thread_number<Index>();
    if (position >= static_cast<Index>(threads)) return;
    const Pixel at = pixel_at(position, rows.input_size, columns.input_size);
    const Channels own = x[position];
    Real sums[kWidth] = {};
    for (int row = rows.first_output(at.row); row < rows.end_output(at.row); ++row) {
      for (int column = columns.first_output(at.column); column < columns.end_output(at.column); ++column) {
        const Index window = offset_of(at, row, column, rows.output_size, columns.output_size);
        const Channels best = y[window];
        const Channels gradient = dy[window];
        const unsigned wins = first_in_window(matches(own, best), best, at, row, column);
#pragma unroll
        for (int i = 0; i < kWidth; ++i) sums[i] += ((wins >> i) & 1) != 0 ? convert<Real>(gradient.lanes[i]) : 0;
      }
    }
    dx[position] = packed(sums);
  }

  void pool(Index position) const {
    const Pixel at = pixel_at(position, rows.output_size, columns.output_size);
    Real best[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) best[i] = -infinity();
    for (int row = rows.first_input(at.row); row < rows.end_input(at.row); ++row) {
      for (int column = columns.first_input(at.column); column < columns.end_input(at.column); ++column) {
        const Channels values = input_at(at, row, column);
#pragma unroll
        for (int i = 0; i < kWidth; ++i) best[i] = maximum(best[i], convert<Real>(values.lanes[i]));
      }
    }
    y[position] = packed(best);
  }

  /// Those of `lanes` in which nothing before `at` in the window equals the maximum, since the first of a tie wins.
  unsigned first_in_window(unsigned lanes, const Channels& best, const Pixel& at, int window_row,
                           int window_column) const {
    for (int row = rows.first_input(window_row); row <= at.row && lanes != 0; ++row) {
      const int end = row == at.row ? at.column : columns.end_input(window_column);
      for (int column = columns.first_input(window_column); column < end; ++column) {
        lanes &= ~matches(input_at(at, row, column), best);
      }
    }
    return lanes;
  }

  /// One bit for each lane in which the two are equal, or both NaN.
  static unsigned matches(const Channels& a, const Channels& b) {
    unsigned lanes = 0;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const Real p = convert<Real>(a.lanes[i]);
      // A window with a NaN has NaN as its maximum, so `b` needs no test.
      lanes |= unsigned(p == convert<Real>(b.lanes[i]) || is_nan(p)) << i;
    }
    return lanes;
  }

  static Channels packed(const Real (&values)[kWidth]) {
    Channels pack;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) pack.lanes[i] = convert<T>(values[i]);
    return pack;
  }

  Pixel pixel_at(Index position, Index height, Index width) const {
    const Index pixel = position / static_cast<Index>(packs_per_pixel);
    const Index line = pixel / width;
    return {line / height, int(line % height), int(pixel % width), position % static_cast<Index>(packs_per_pixel)};
  }

  Index offset_of(const Pixel& at, int row, int column, Index height, Index width) const {
    return ((at.image * height + row) * width + column) * static_cast<Index>(packs_per_pixel) + at.pack;
  }

  Channels input_at(const Pixel& at, int row, int column) const {
    return x[offset_of(at, row, column, rows.input_size, columns.input_size)];
  }
};

}  // namespace reel::element
