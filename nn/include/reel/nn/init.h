#pragma once

#include <reel/core/tensor.h>

#include <cstdint>

// Initializers, as PyTorch defines them. Each overwrites a floating tensor in place, unseen by any tape.
// The fans of a weight [out, in, ...] are `in` and `out`, each times the size of the remaining dimensions.
namespace reel::nn::init {

enum class Nonlinearity : std::uint8_t { linear, sigmoid, tanh, relu, leaky_relu };

/// The factor that keeps the variance of a signal through `nonlinearity`.
double calculate_gain(Nonlinearity nonlinearity, double negative_slope = 0.01);

void constant_(const Tensor& x, double value);
inline void zeros_(const Tensor& x) { constant_(x, 0); }
inline void ones_(const Tensor& x) { constant_(x, 1); }
void uniform_(const Tensor& x, double low = 0, double high = 1);
void normal_(const Tensor& x, double mean = 0, double deviation = 1);

/// A normal distribution, cut to [low, high]. The bounds are values, not counts of deviations.
void trunc_normal_(const Tensor& x, double mean = 0, double deviation = 1, double low = -2, double high = 2);

/// Glorot and Bengio's: a deviation of gain * sqrt(2 / (fan_in + fan_out)).
void xavier_uniform_(const Tensor& weight, double gain = 1);
void xavier_normal_(const Tensor& weight, double gain = 1);

enum class Fan : std::uint8_t { in, out };

struct KaimingOptions {
  /// The negative slope, for `leaky_relu`.
  double a = 0;
  Fan mode = Fan::in;
  Nonlinearity nonlinearity = Nonlinearity::leaky_relu;
};

/// He's: a deviation of gain / sqrt(fan).
void kaiming_uniform_(const Tensor& weight, const KaimingOptions& options = {});
void kaiming_normal_(const Tensor& weight, const KaimingOptions& options = {});

/// Seen as a matrix [out, rest], random orthonormal rows or columns, whichever are fewer, times `gain`.
void orthogonal_(const Tensor& weight, double gain = 1);

/// Convolution filters that pass on as many of each group's input channels as they can, unchanged.
void dirac_(const Tensor& weight, std::int64_t groups = 1);

}  // namespace reel::nn::init
