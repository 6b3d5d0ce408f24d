#pragma once

#include <reel/core.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <random>

namespace reel::testing {

/// The choices of a property test, which are the same on every machine.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool coin() { return between(0, 1) == 1; }
  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[between(0, std::ssize(values) - 1)];
  }

  /// The values of `x`, with its dimensions in any order in memory, and perhaps with gaps and an offset.
  Tensor relaid(const Tensor& x) {
    Dims order;
    for (std::int64_t dim = 0; dim < x.dim(); ++dim) order.insert(between(0, dim), dim);
    Shape stored;
    Dims inverse = order;
    for (const std::int64_t dim : order) {
      inverse[dim] = std::ssize(stored);
      stored.push_back(x.shape()[dim]);
    }
    const std::int64_t size = stored.back(), step = one_of({1, 1, 1, 2}), start = one_of({0, 0, 1});
    stored.back() = start + size * step;
    return zeros(stored, options_of(x)).slice(-1, start, stored.back(), step).permute(inverse).copy_(x);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace reel::testing
