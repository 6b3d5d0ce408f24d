#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/sequences.h"

namespace reel::element {

template <class T, int kSequence>
struct GenerateKernel {
  Argument seed;
  Argument draw;
  T* output;
  i64 count;

  void run() const {
    const i64 pair = thread_number<i64>();
    if (2 * pair >= count) return;
    generate_pair<static_cast<Sequence>(kSequence)>(output, count, pair, seed.number<u64>(), draw.number<u64>());
  }
};

}  // namespace reel::element
