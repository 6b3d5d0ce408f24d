#pragma once

#include <reel/internal/layout.h>

namespace reel::ops {

/// A dense tensor as it lies in memory, [outer, length, inner], seen as lines that run along the middle dimension.
struct Lines {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner = 1;

  /// For a tensor with elements.
  static Lines along(const TensorSpec& x, std::size_t dim) {
    const std::int64_t inner = x.shape[dim] == 1 ? 1 : x.strides[dim];
    return {numel(x.shape) / (x.shape[dim] * inner), x.shape[dim], inner};
  }

  [[nodiscard]] std::int64_t count() const { return outer * inner; }
  /// If so, a kernel that gives each line to one block leaves a GPU idle, and general reductions are faster.
  [[nodiscard]] bool are_few_and_long() const { return length > 65536 && count() < 64; }
};

}  // namespace reel::ops
