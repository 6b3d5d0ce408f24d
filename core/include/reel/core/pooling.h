#pragma once

#include <reel/core/tensor.h>

#include <optional>

// Pooling over the last two dimensions of [N, C, H, W] or [C, H, W].
namespace reel {

struct MaxPoolOptions {
  /// The kernel's size by default.
  std::optional<Size2> stride{};
  Size2 padding = 0;
  bool ceil_mode = false;
};

struct AvgPoolOptions {
  /// The kernel's size by default.
  std::optional<Size2> stride{};
  Size2 padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;
};

/// NaN wins. Of equal maxima, the first gets the gradient.
Tensor max_pool2d(const Tensor& x, Size2 kernel, const MaxPoolOptions& options = {});
Tensor avg_pool2d(const Tensor& x, Size2 kernel, const AvgPoolOptions& options = {});
Tensor adaptive_max_pool2d(const Tensor& x, Size2 output_size);
Tensor adaptive_avg_pool2d(const Tensor& x, Size2 output_size);

}  // namespace reel
