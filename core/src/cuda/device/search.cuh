#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/ordering.h"

namespace reel::element {

template <class T, class Index>
struct SearchKernel {
  const T* sorted;
  const T* values;
  i64* places;
  i64 count;
  i64 length;
  i64 values_per_row;
  i64 right;

  void run() const {
    const Index position = thread_number<Index>();
    if (position >= static_cast<Index>(count)) return;
    const T* row = sorted + position / static_cast<Index>(values_per_row) * length;
    places[position] = count_before(row, static_cast<Index>(length), values[position], right != 0);
  }
};

}  // namespace reel::element
