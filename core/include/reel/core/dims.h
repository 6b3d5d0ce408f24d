#pragma once

#include <reel/core/inline_vector.h>

#include <cstdint>
#include <iosfwd>
#include <string>

namespace reel {

constexpr int kMaxRank = 8;

/// One integer for each dimension.
using Dims = InlineVector<std::int64_t, kMaxRank>;
using Shape = Dims;
/// Counted in elements, and never negative.
using Strides = Dims;

/// As in "[64, 3, 32, 32]".
std::string to_string(const Dims& dims);
std::ostream& operator<<(std::ostream& stream, const Dims& dims);

/// A height and a width; one number stands for both.
struct Size2 {
  std::int64_t h = 0;
  std::int64_t w = 0;

  constexpr Size2() = default;
  constexpr Size2(std::int64_t both) : h(both), w(both) {}
  constexpr Size2(std::int64_t height, std::int64_t width) : h(height), w(width) {}
  friend constexpr bool operator==(Size2, Size2) = default;
};

}  // namespace reel
