#pragma once

#include <reel/core/pooling.h>
#include <reel/nn/detail/window_settings.h>
#include <reel/nn/fields.h>
#include <reel/nn/state.h>

// Each of these calls the function of the same name in <reel/core/pooling.h>.
namespace reel::nn {

struct PoolWindowOptions {
  /// The kernel's size by default.
  PerAxis stride{};
  PerAxis padding = 0;
};

namespace detail {

template <class Options>
class WindowedPool {
 public:
  void fields(Fields& field) {
    field("kernel_size", kernel_size_);
    field("options", options_);
  }

 protected:
  WindowedPool(const PerAxis& kernel_size, const Options& options) : kernel_size_(kernel_size), options_(options) {}

  PerAxis kernel_size_;
  Options options_;
};

template <int kRank>
class MaxPool : public WindowedPool<MaxPoolOptions> {
 public:
  explicit MaxPool(const PerAxis& kernel_size, const MaxPoolOptions& options = {});
  Tensor operator()(const Tensor& x) const;
  [[nodiscard]] Extremes with_indices(const Tensor& x) const;
};

template <int kRank>
class MaxUnpool : public WindowedPool<PoolWindowOptions> {
 public:
  explicit MaxUnpool(const PerAxis& kernel_size, const PoolWindowOptions& options = {});
  Tensor operator()(const Tensor& x, const Tensor& indices, const PerAxis& output_size = {}) const;
};

template <int kRank>
class AvgPool : public WindowedPool<AvgPoolOptions> {
 public:
  explicit AvgPool(const PerAxis& kernel_size, const AvgPoolOptions& options = {});
  Tensor operator()(const Tensor& x) const;
};

template <int kRank>
class StochasticPool : WindowedPool<PoolWindowOptions>, MoveOnly {
 public:
  explicit StochasticPool(const PerAxis& kernel_size, const PoolWindowOptions& options = {});
  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

  Mode mode;
};

/// A pooling whose only setting is a size.
class SizedPool {
 public:
  void fields(Fields& field) { field("size", size_); }

 protected:
  SizedPool(const char* layer, const char* name, const PerAxis& size, int rank);

  PerAxis size_;
};

template <int kRank>
class AdaptiveMaxPool : public SizedPool {
 public:
  explicit AdaptiveMaxPool(const PerAxis& output_size);
  Tensor operator()(const Tensor& x) const;
  [[nodiscard]] Extremes with_indices(const Tensor& x) const;
};

template <int kRank>
class AdaptiveAvgPool : public SizedPool {
 public:
  explicit AdaptiveAvgPool(const PerAxis& output_size);
  Tensor operator()(const Tensor& x) const;
};

template <int kRank>
class ProbabilisticMaxPool : public SizedPool {
 public:
  explicit ProbabilisticMaxPool(const PerAxis& kernel_size);
  PoolProbabilities operator()(const Tensor& z, const Tensor& t = {}) const;
};

}  // namespace detail

// clang-format off
struct MaxPool1d : detail::MaxPool<1> { using MaxPool::MaxPool; };
struct MaxPool2d : detail::MaxPool<2> { using MaxPool::MaxPool; };
struct MaxPool3d : detail::MaxPool<3> { using MaxPool::MaxPool; };
struct MaxUnpool1d : detail::MaxUnpool<1> { using MaxUnpool::MaxUnpool; };
struct MaxUnpool2d : detail::MaxUnpool<2> { using MaxUnpool::MaxUnpool; };
struct MaxUnpool3d : detail::MaxUnpool<3> { using MaxUnpool::MaxUnpool; };
struct AvgPool1d : detail::AvgPool<1> { using AvgPool::AvgPool; };
struct AvgPool2d : detail::AvgPool<2> { using AvgPool::AvgPool; };
struct AvgPool3d : detail::AvgPool<3> { using AvgPool::AvgPool; };
struct AdaptiveMaxPool1d : detail::AdaptiveMaxPool<1> { using AdaptiveMaxPool::AdaptiveMaxPool; };
struct AdaptiveMaxPool2d : detail::AdaptiveMaxPool<2> { using AdaptiveMaxPool::AdaptiveMaxPool; };
struct AdaptiveMaxPool3d : detail::AdaptiveMaxPool<3> { using AdaptiveMaxPool::AdaptiveMaxPool; };
struct AdaptiveAvgPool1d : detail::AdaptiveAvgPool<1> { using AdaptiveAvgPool::AdaptiveAvgPool; };
struct AdaptiveAvgPool2d : detail::AdaptiveAvgPool<2> { using AdaptiveAvgPool::AdaptiveAvgPool; };
struct AdaptiveAvgPool3d : detail::AdaptiveAvgPool<3> { using AdaptiveAvgPool::AdaptiveAvgPool; };
struct ProbabilisticMaxPool1d : detail::ProbabilisticMaxPool<1> { using ProbabilisticMaxPool::ProbabilisticMaxPool; };
struct ProbabilisticMaxPool2d : detail::ProbabilisticMaxPool<2> { using ProbabilisticMaxPool::ProbabilisticMaxPool; };
struct ProbabilisticMaxPool3d : detail::ProbabilisticMaxPool<3> { using ProbabilisticMaxPool::ProbabilisticMaxPool; };
struct StochasticPool1d : detail::StochasticPool<1> { using StochasticPool::StochasticPool; };
struct StochasticPool2d : detail::StochasticPool<2> { using StochasticPool::StochasticPool; };
struct StochasticPool3d : detail::StochasticPool<3> { using StochasticPool::StochasticPool; };
// clang-format on

}  // namespace reel::nn
