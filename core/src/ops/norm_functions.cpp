#include <reel/core/batch_norm.h>
#include <reel/core/norm.h>
#include <reel/core/reduce.h>
#include <reel/core/untaped.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <limits>

#include "ops/norm.h"

// The public norms: they check their arguments, and bring them into the form that the ops take.
namespace reel {
namespace {

using Kind = ops::Norm::Kind;

/// The weight, the bias, the running mean and the running variance, any of which may be undefined.
using Parameters = std::array<Tensor, 4>;
constexpr std::size_t kWeight = 0, kMean = 2, kVariance = 3;

void check_parameters(const char* op, const Tensor& x, const Parameters& parameters, const Shape& shape, double eps) {
  constexpr const char* kNames[] = {"weight", "bias", "running_mean", "running_var"};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& values = parameters[i];
    if (!values.defined()) continue;
    if (values.shape() != shape) {
      fail("{}: input {} needs a {} of shape {}, but got {}", op, x.shape(), kNames[i], shape, values.shape());
    }
    if (widened(values.dtype()) != widened(x.dtype())) {
      fail("{}: input {} is {}, but {} is {}", op, x.shape(), x.dtype(), kNames[i], values.dtype());
    }
    if (values.device() != x.device()) {
      fail("{}: input {} is on {}, but {} is on {}", op, x.shape(), x.device(), kNames[i], values.device());
    }
  }
  if (!(eps >= 0)) fail("{}: eps is {}, but must not be negative", op, eps);
}

void require_channels(const char* op, const Tensor& x) {
  require_floating(op, "input", x);
  if (x.dim() < 2) fail("{}: input {} must be [N, C, ...]", op, x.shape());
}

/// `x` and the first `kCount` parameters, as the inputs of an op.
template <std::size_t kCount>
std::array<Tensor, kCount + 1> operands(const Tensor& x, const Parameters& parameters) {
  std::optional<DType> dtype;
  for (std::size_t i = 0; i < kCount; ++i) {
    if (parameters[i].defined()) dtype = promote(dtype.value_or(parameters[i].dtype()), parameters[i].dtype());
  }
  std::array<Tensor, kCount + 1> inputs{x.is_contiguous() ? x : x.channels_last()};
  for (std::size_t i = 0; i < kCount; ++i) {
    const Tensor& values = parameters[i];
    inputs[i + 1] = !values.defined() ? number(i == kWeight ? 1 : 0)
                                      : (values.dim() == 1 ? values : values.flatten()).to(*dtype).contiguous();
  }
  return inputs;
}

/// Calls `normalize` on `x` as a matrix, whose columns are the dimensions from `first` on.
template <class Function>
Tensor as_matrix(const Tensor& x, int first, Function normalize) {
  if (x.dim() == 2 && first == 1) return normalize(x);
  Shape matrix{1, 1};
  for (int dim = 0; dim < x.dim(); ++dim) matrix[dim < first ? 0 : 1] *= x.size(dim);
  return normalize(x.reshape(matrix)).view(x.shape());
}

Tensor row_norm(const ops::Norm& op, const Tensor& x, const Shape& row, const Parameters& parameters) {
  if (row.empty()) fail("{}: normalized_shape is [], but needs at least one dimension", op.name());
  const int first = x.dim() - static_cast<int>(row.size());
  if (first < 0 || !std::equal(row.begin(), row.end(), x.shape().begin() + first)) {
    fail("{}: input {} must end in normalized_shape {}", op.name(), x.shape(), row);
  }
  check_parameters(op.name(), x, parameters, row, op.eps);
  return as_matrix(x, first, [&](const Tensor& rows) { return apply(op, operands<2>(rows, parameters))[0]; });
}

expr::Expr variance_of(X inverse_deviation, X eps) {
  return maximum(1 / (inverse_deviation * inverse_deviation) - eps, 0);
}

/// The mean and the inverse deviation that stand for all the samples of an instance norm.
std::array<Tensor, 2> average_over_samples(const Tensor& mean, const Tensor& inverse_deviation, double eps) {
  const auto math = [](X centre, X inverse, X floor, X samples) {
    return std::vector{centre / samples, (variance_of(inverse, floor) + floor) / samples};
  };
  const Results sums = map_sum({"sample_statistics"}, math, SumOver{0}, mean, inverse_deviation, eps, mean.size(0));
  return {sums[0], map({"rsqrt"}, [](X a) { return rsqrt(a); }, sums[1])};
}

// Not left to cuDNN, which would also store statistics that overflowed, and fix the momentum in a captured graph.
void update_running_statistics(const ops::Norm& op, const Results& results, const Parameters& parameters,
                               double momentum) {
  const auto math = [](X step, X eps, X unbias, X mean, X inverse_deviation, X old_mean, X old_variance) {
    const expr::Expr variance = variance_of(inverse_deviation, eps) * unbias;
    const expr::Expr finite = isfinite(mean) && isfinite(variance);
    return std::vector{where(finite, (1 - step) * old_mean + step * mean, old_mean),
                       where(finite, (1 - step) * old_variance + step * variance, old_variance)};
  };
  const Untaped untaped;
  const auto count = static_cast<double>(op.count(ops::NormExtents(results[0].spec())));
  const std::array shared{number(momentum), number(static_cast<double>(op.eps)), number(count / (count - 1))};
  const std::array sources =
      op.spans_batch() ? std::array{results[2], results[1]} : average_over_samples(results[2], results[1], op.eps);
  const Inputs running = Inputs(parameters).subspan(kMean);
  std::array<Tensor, 2> targets;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    targets[i] = (running[i].dim() == 1 ? running[i] : running[i].flatten()).contiguous();
  }
  for_each(expr::formula({"running_statistics"}, math), {.shared = shared, .sources = sources, .targets = targets});
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!running[i].is_contiguous()) running[i].copy_(targets[i].view(running[i].shape()));
  }
}

/// Batch or instance norm, of a checked input and checked parameters.
Tensor tracked_norm(const ops::Norm& op, const Tensor& x, const Parameters& parameters, bool training,
                    double momentum) {
  if (!(momentum >= 0 && momentum <= 1)) fail("{}: momentum is {}, but must be from 0 to 1", op.name(), momentum);
  const bool tracks = parameters[kMean].defined();
  if (tracks != parameters[kVariance].defined() || (!training && !tracks)) {
    fail("{}: running_mean and running_var go together, and evaluation needs them", op.name());
  }
  if (training && op.count(ops::NormExtents(x.spec())) == 1) {
    fail("{}: input {} has one value per channel, but training needs more", op.name(), x.shape());
  }
  if (!training) return apply(ops::BatchNormInference{op.eps}, operands<4>(x, parameters))[0];

  const Results results = apply(op, operands<2>(x, parameters));
  if (tracks && x.numel() > 0) update_running_statistics(op, results, parameters, momentum);
  return results[0];
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Shape& normalized_shape, const Tensor& weight, const Tensor& bias,
                  const NormOptions& options) {
  require_floating("layer_norm", "input", x);
  return row_norm({Kind::layer, 1, options.eps}, x, normalized_shape, {weight, bias});
}

Tensor rms_norm(const Tensor& x, const Shape& normalized_shape, const Tensor& weight, const RmsNormOptions& options) {
  require_floating("rms_norm", "input", x);
  const double epsilon =
      x.dtype() == DType::f64 ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  return row_norm({Kind::rms, 1, options.eps.value_or(epsilon)}, x, normalized_shape, {weight});
}

Tensor group_norm(const Tensor& x, std::int64_t num_groups, const Tensor& weight, const Tensor& bias,
                  const NormOptions& options) {
  require_channels("group_norm", x);
  if (num_groups < 1) fail("group_norm: num_groups is {}, but must be at least 1", num_groups);
  if (x.size(1) % num_groups != 0) {
    fail("group_norm: input {} has {} channels, which {} groups do not divide", x.shape(), x.size(1), num_groups);
  }
  const Parameters parameters{weight, bias};
  check_parameters("group_norm", x, parameters, {x.size(1)}, options.eps);
  return apply(ops::Norm{Kind::group, num_groups, options.eps}, operands<2>(x, parameters))[0];
}

Tensor instance_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var, const Tensor& weight,
                     const Tensor& bias, const InstanceNormOptions& options) {
  require_channels("instance_norm", x);
  const Parameters parameters{weight, bias, running_mean, running_var};
  check_parameters("instance_norm", x, parameters, {x.size(1)}, options.eps);
  return tracked_norm({Kind::instance, x.size(1), options.eps}, x, parameters, options.use_input_stats,
                      options.momentum);
}

Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var, const Tensor& weight,
                  const Tensor& bias, const BatchNormOptions& options) {
  require_channels("batch_norm", x);
  const Parameters parameters{weight, bias, running_mean, running_var};
  Shape sample = x.shape();
  sample.erase(0);
  check_parameters("batch_norm", x, parameters, options.per_activation ? sample : Shape{x.size(1)}, options.eps);
  const auto normalize = [&](const Tensor& data) {
    return tracked_norm({Kind::batch, data.size(1), options.eps}, data, parameters, options.training, options.momentum);
  };
  return options.per_activation ? as_matrix(x, 1, normalize) : normalize(x);
}

}  // namespace reel
