#pragma once

#include <reel/nn/fields.h>
#include <reel/nn/state.h>

// The norms that can keep running statistics.
namespace reel::nn {

struct BatchNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = true;
  /// Without running statistics, evaluation too uses those of the batch.
  bool track_running_stats = true;
  /// Whether the layer starts frozen: see `freeze`.
  bool frozen = false;
};

struct InstanceNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = false;
  bool track_running_stats = false;
};

namespace detail {

class TrackedNorm : MoveOnly {
 public:
  /// A frozen layer uses its running statistics and leaves them alone, whatever its mode, and its parameters are not
  /// trained.
  void freeze(bool frozen = true);
  [[nodiscard]] bool frozen() const { return frozen_; }
  void fields(Fields& field);

  // Undefined unless `affine`.
  Parameter weight;
  Parameter bias;
  // Undefined unless `track_running_stats`.
  Buffer running_mean;
  Buffer running_var;
  Buffer num_batches_tracked;
  Mode mode;

 protected:
  /// `features` is the shape of each parameter and statistic.
  TrackedNorm(const char* name, const Shape& features, const BatchNormOptions& options);

  [[nodiscard]] Tensor by_batch(const Tensor& x, int spatial_dims) const;
  [[nodiscard]] Tensor by_activation(const Tensor& x) const;
  [[nodiscard]] Tensor by_instance(const Tensor& x, int spatial_dims) const;

 private:
  [[nodiscard]] bool uses_input_statistics() const;
  [[nodiscard]] Tensor run_batch_norm(const Tensor& x, bool per_activation) const;

  const char* name_;
  Shape features_;
  double eps_;
  double momentum_;
  bool frozen_ = false;
};

}  // namespace detail

/// Normalizes each channel of [N, num_features, ...]: in training by the batch's statistics, which the running ones
/// follow, and in evaluation by the running ones. `BatchNorm1d` takes [N, C] as well as [N, C, L].
template <int kDims>
  requires(kDims >= 1 && kDims <= 3)
class BatchNorm : public detail::TrackedNorm {
 public:
  explicit BatchNorm(std::int64_t num_features, const BatchNormOptions& options = {})
      : TrackedNorm(kNames[kDims - 1], {num_features}, options) {}

  Tensor operator()(const Tensor& x) const { return by_batch(x, kDims); }

 private:
  static constexpr const char* kNames[] = {"BatchNorm1d", "BatchNorm2d", "BatchNorm3d"};
};

using BatchNorm1d = BatchNorm<1>;
using BatchNorm2d = BatchNorm<2>;
using BatchNorm3d = BatchNorm<3>;

/// A batch norm with parameters and statistics for each element of a sample, whose shape is `features`.
class PerActivationBatchNorm : public detail::TrackedNorm {
 public:
  explicit PerActivationBatchNorm(const Shape& features, const BatchNormOptions& options = {})
      : TrackedNorm("PerActivationBatchNorm", features, options) {}

  Tensor operator()(const Tensor& x) const { return by_activation(x); }
};

/// Normalizes each channel of each sample of [N, num_features, ...], or of one sample without N.
template <int kDims>
  requires(kDims >= 1 && kDims <= 3)
class InstanceNorm : public detail::TrackedNorm {
 public:
  explicit InstanceNorm(std::int64_t num_features, const InstanceNormOptions& options = {})
      : TrackedNorm(kNames[kDims - 1], {num_features},
                    {options.eps, options.momentum, options.affine, options.track_running_stats}) {}

  Tensor operator()(const Tensor& x) const { return by_instance(x, kDims); }

 private:
  static constexpr const char* kNames[] = {"InstanceNorm1d", "InstanceNorm2d", "InstanceNorm3d"};
};

using InstanceNorm1d = InstanceNorm<1>;
using InstanceNorm2d = InstanceNorm<2>;
using InstanceNorm3d = InstanceNorm<3>;

}  // namespace reel::nn
