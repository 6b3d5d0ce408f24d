#pragma once

#include <reel/core/tensor.h>

namespace reel {

struct BatchNormOptions {
  bool training = false;
  double momentum = 0.1;
  double eps = 1e-5;
  /// Gives each element of a sample statistics of its own. The other tensors then have the shape of a sample.
  bool per_activation = false;
};

/// Normalizes each channel of `x` [N, C, ...]. The other tensors are [C], and any may be undefined, except that
/// evaluation needs the running statistics.
///
/// Training uses the batch's statistics and moves the running ones towards them, with the unbiased variance.
/// A channel whose batch statistics are not finite keeps its running ones.
Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var, const Tensor& weight = {},
                  const Tensor& bias = {}, const BatchNormOptions& options = {});

}  // namespace reel
