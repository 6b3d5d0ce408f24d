#pragma once

#include <reel/internal/layout.h>

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "runtime/instruction.h"

namespace reel {

/// The fewest nested loops that visit the elements of several operands together, innermost loop first.
/// Loops past `rank` have size 1.
struct Walk {
  using Steps = std::array<std::int64_t, kMaxRank>;

  std::size_t rank = 1;
  std::int64_t count = 1;
  Steps sizes{1, 1, 1, 1, 1, 1, 1, 1};
  /// For each operand, in elements.
  std::vector<Steps> strides;

  /// The loops follow the memory of operand `leader`, or, without one, the logical order of `shape`.
  static Walk over(const Shape& shape, std::span<const Strides> strides, std::optional<std::size_t> leader);
  /// Over operands that broadcast to the one at `leader`.
  static Walk over(std::span<const Access> operands, std::size_t leader);

  /// Where `operand` has element number `index` of the loops from `first_loop` outwards.
  [[nodiscard]] std::int64_t offset(std::size_t operand, std::int64_t index, std::size_t first_loop = 0) const {
    std::int64_t offset = 0;
    for (std::size_t loop = first_loop; loop + 1 < rank; ++loop) {
      offset += index % sizes[loop] * strides[operand][loop];
      index /= sizes[loop];
    }
    return first_loop < rank ? offset + index * strides[operand][rank - 1] : 0;
  }

  /// Whether `operand` is the same element throughout.
  [[nodiscard]] bool is_uniform(std::size_t operand) const { return strides[operand] == Steps{}; }
};

}  // namespace reel
