#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

namespace reel::cpu {

/// Calls `body(begin, end)` on parts of [0, count), with one thread for each. `cost` is roughly the elements touched
/// in all; little work stays on the calling thread. `body` must not throw.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t cost, const Body& body) {
  constexpr std::int64_t kCostPerThread = 1 << 15;
  const auto threads = static_cast<int>(std::min<std::int64_t>({omp_get_max_threads(), count, cost / kCostPerThread}));
  if (threads <= 1) {
    body(0, count);
    return;
  }
  // The whole team starts, though some of it may have nothing to do: OpenMP ends and restarts threads to resize it.
#pragma omp parallel
  {
    const std::int64_t parts = std::min(threads, omp_get_num_threads());
    const std::int64_t part = omp_get_thread_num();
    if (part < parts) body(count * part / parts, count * (part + 1) / parts);
  }
}

}  // namespace reel::cpu
