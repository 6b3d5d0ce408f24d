#pragma once

#include <reel/core/per_axis.h>
#include <reel/core/reduce.h>
#include <reel/core/tensor.h>

#include <optional>

// Pooling of [N, C, L], [N, C, H, W] or [N, C, D, H, W]. Inputs may lack the batch dimension. A stride is the kernel's
// size by default, and a padding is at most half of that.
namespace reel {

struct MaxPoolOptions {
  PerAxis stride{};
  PerAxis padding = 0;
  PerAxis dilation = 1;
  bool ceil_mode = false;
};

struct AvgPoolOptions {
  PerAxis stride{};
  PerAxis padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;
  /// What each sum is divided by, in place of the number of its terms.
  std::optional<std::int64_t> divisor_override{};
};

struct MaxUnpoolOptions {
  PerAxis stride{};
  PerAxis padding = 0;
  /// By default, the least that pools to the size of the input.
  PerAxis output_size{};
};

struct StochasticPoolOptions {
  PerAxis stride{};
  PerAxis padding = 0;
  bool training = true;
};

// NaN wins. Of equal maxima, the first gets the gradient.
Tensor max_pool1d(const Tensor& x, const PerAxis& kernel, const MaxPoolOptions& options = {});
Tensor max_pool2d(const Tensor& x, const PerAxis& kernel, const MaxPoolOptions& options = {});
Tensor max_pool3d(const Tensor& x, const PerAxis& kernel, const MaxPoolOptions& options = {});

// With the position of each maximum in its channel, in row-major order, as i64.
Extremes max_pool1d_with_indices(const Tensor& x, const PerAxis& kernel, const MaxPoolOptions& options = {});
Extremes max_pool2d_with_indices(const Tensor& x, const PerAxis& kernel, const MaxPoolOptions& options = {});
Extremes max_pool3d_with_indices(const Tensor& x, const PerAxis& kernel, const MaxPoolOptions& options = {});

// Put each pooled value back where its index says, among zeros.
Tensor max_unpool1d(const Tensor& x, const Tensor& indices, const PerAxis& kernel,
                    const MaxUnpoolOptions& options = {});
Tensor max_unpool2d(const Tensor& x, const Tensor& indices, const PerAxis& kernel,
                    const MaxUnpoolOptions& options = {});
Tensor max_unpool3d(const Tensor& x, const Tensor& indices, const PerAxis& kernel,
                    const MaxUnpoolOptions& options = {});

Tensor avg_pool1d(const Tensor& x, const PerAxis& kernel, const AvgPoolOptions& options = {});
Tensor avg_pool2d(const Tensor& x, const PerAxis& kernel, const AvgPoolOptions& options = {});
Tensor avg_pool3d(const Tensor& x, const PerAxis& kernel, const AvgPoolOptions& options = {});

// Output i of n pools the inputs from floor(i * size / n) up to ceil((i + 1) * size / n).
Tensor adaptive_avg_pool1d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_avg_pool2d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_avg_pool3d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_max_pool1d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_max_pool2d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_max_pool3d(const Tensor& x, const PerAxis& output_size);
Extremes adaptive_max_pool1d_with_indices(const Tensor& x, const PerAxis& output_size);
Extremes adaptive_max_pool2d_with_indices(const Tensor& x, const PerAxis& output_size);
Extremes adaptive_max_pool3d_with_indices(const Tensor& x, const PerAxis& output_size);

struct PoolProbabilities {
  /// h_i = exp(z_i) / (exp(-t) + the window's sum of exp(z)), with the shape of z.
  Tensor hidden;
  /// The sum of h over each window.
  Tensor pooled;
};

// The windows tile `z`. The top-down term `t` broadcasts to the pooled shape, and is 0 if undefined.
PoolProbabilities probabilistic_max_pool1d(const Tensor& z, const PerAxis& kernel, const Tensor& t = {});
PoolProbabilities probabilistic_max_pool2d(const Tensor& z, const PerAxis& kernel, const Tensor& t = {});
PoolProbabilities probabilistic_max_pool3d(const Tensor& z, const PerAxis& kernel, const Tensor& t = {});

// In training, one element of each window, drawn in proportion to its value; otherwise the mean of that draw. Negative
// values count as zero, and a window of zeros gives zero.
Tensor stochastic_pool1d(const Tensor& x, const PerAxis& kernel, const StochasticPoolOptions& options = {});
Tensor stochastic_pool2d(const Tensor& x, const PerAxis& kernel, const StochasticPoolOptions& options = {});
Tensor stochastic_pool3d(const Tensor& x, const PerAxis& kernel, const StochasticPoolOptions& options = {});

}  // namespace reel
