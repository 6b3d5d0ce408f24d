#pragma once

#include <reel/core/tensor.h>

#include <optional>

namespace reel {

struct ScanOptions {
  /// The result's type. By default that of a floating input, and i64 for any other.
  std::optional<DType> dtype{};
  /// Runs from the last element to the first.
  bool reverse = false;
};

/// Running sums and products along `dim`, each including its own element.
Tensor cumsum(const Tensor& x, int dim, const ScanOptions& options = {});
Tensor cumprod(const Tensor& x, int dim, const ScanOptions& options = {});

}  // namespace reel
