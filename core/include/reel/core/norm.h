#pragma once

#include <reel/core/tensor.h>

#include <optional>

// Norms that treat each sample on its own. A weight or a bias may be undefined, and may be f32 for a 16-bit input.
// The result has the type of the input, under `Autocast` too, and statistics are kept in at least f32.
namespace reel {

struct NormOptions {
  double eps = 1e-5;
};

/// Gives the last dimensions of `x`, which must be `normalized_shape`, a mean of 0 and a variance of 1. The weight and
/// the bias have that shape too.
Tensor layer_norm(const Tensor& x, const Shape& normalized_shape, const Tensor& weight = {}, const Tensor& bias = {},
                  const NormOptions& options = {});

struct RmsNormOptions {
  /// By default the machine epsilon of f32, or that of f64 for an f64 input.
  std::optional<double> eps{};
};

/// Divides by the root mean square over the last dimensions of `x`, which must be `normalized_shape`.
Tensor rms_norm(const Tensor& x, const Shape& normalized_shape, const Tensor& weight = {},
                const RmsNormOptions& options = {});

/// Normalizes each sample of `x` [N, C, ...] in `num_groups` runs of channels. The weight and the bias are [C].
Tensor group_norm(const Tensor& x, std::int64_t num_groups, const Tensor& weight = {}, const Tensor& bias = {},
                  const NormOptions& options = {});

struct InstanceNormOptions {
  /// If false, the running statistics stand in for those of the input.
  bool use_input_stats = true;
  double momentum = 0.1;
  double eps = 1e-5;
};

/// Normalizes each channel of each sample of `x` [N, C, ...]. The other tensors are [C]. Running statistics move as
/// `batch_norm`'s do, towards the mean over the samples.
Tensor instance_norm(const Tensor& x, const Tensor& running_mean = {}, const Tensor& running_var = {},
                     const Tensor& weight = {}, const Tensor& bias = {}, const InstanceNormOptions& options = {});

struct LocalResponseNormOptions {
  double alpha = 1e-4;
  double beta = 0.75;
  double k = 1;
};

/// x / (k + alpha / size * s)^beta for `x` [N, C, ...], where s sums the squares in a window of `size` channels:
/// size / 2 before each channel, and the rest from it on.
Tensor local_response_norm(const Tensor& x, std::int64_t size, const LocalResponseNormOptions& options = {});

}  // namespace reel
