#include <reel/internal/window.h>
#include <reel/nn/pooling.h>

#include <string>

namespace reel::nn::detail {
namespace {

std::string layer_name(const char* stem, int rank) { return stem + std::to_string(rank) + 'd'; }

void check_window(const char* stem, int rank, const PerAxis& kernel_size, const PoolWindowOptions& options) {
  pool_window(layer_name(stem, rank).c_str(), rank, kernel_size, MaxPoolOptions{options.stride, options.padding});
}

}  // namespace

template <int kRank>
MaxPool<kRank>::MaxPool(const PerAxis& kernel_size, const MaxPoolOptions& options)
    : WindowedPool(kernel_size, options) {
  pool_window(layer_name("MaxPool", kRank).c_str(), kRank, kernel_size, options);
}

template <int kRank>
Tensor MaxPool<kRank>::operator()(const Tensor& x) const {
  return std::array{max_pool1d, max_pool2d, max_pool3d}[kRank - 1](x, kernel_size_, options_);
}

template <int kRank>
Extremes MaxPool<kRank>::with_indices(const Tensor& x) const {
  constexpr std::array kFunctions{max_pool1d_with_indices, max_pool2d_with_indices, max_pool3d_with_indices};
  return kFunctions[kRank - 1](x, kernel_size_, options_);
}

template <int kRank>
MaxUnpool<kRank>::MaxUnpool(const PerAxis& kernel_size, const PoolWindowOptions& options)
    : WindowedPool(kernel_size, options) {
  check_window("MaxUnpool", kRank, kernel_size, options);
}

template <int kRank>
Tensor MaxUnpool<kRank>::operator()(const Tensor& x, const Tensor& indices, const PerAxis& output_size) const {
  constexpr std::array kFunctions{max_unpool1d, max_unpool2d, max_unpool3d};
  return kFunctions[kRank - 1](x, indices, kernel_size_, {options_.stride, options_.padding, output_size});
}

template <int kRank>
AvgPool<kRank>::AvgPool(const PerAxis& kernel_size, const AvgPoolOptions& options)
    : WindowedPool(kernel_size, options) {
  pool_window(layer_name("AvgPool", kRank).c_str(), kRank, kernel_size, options);
}

template <int kRank>
Tensor AvgPool<kRank>::operator()(const Tensor& x) const {
  return std::array{avg_pool1d, avg_pool2d, avg_pool3d}[kRank - 1](x, kernel_size_, options_);
}

template <int kRank>
StochasticPool<kRank>::StochasticPool(const PerAxis& kernel_size, const PoolWindowOptions& options)
    : WindowedPool(kernel_size, options) {
  check_window("StochasticPool", kRank, kernel_size, options);
}

template <int kRank>
Tensor StochasticPool<kRank>::operator()(const Tensor& x) const {
  constexpr std::array kFunctions{stochastic_pool1d, stochastic_pool2d, stochastic_pool3d};
  return kFunctions[kRank - 1](x, kernel_size_, {options_.stride, options_.padding, mode.training});
}

template <int kRank>
void StochasticPool<kRank>::fields(Fields& field) {
  WindowedPool::fields(field);
  field("mode", mode);
}

SizedPool::SizedPool(const char* layer, const char* name, const PerAxis& size, int rank)
    : size_(checked_extents(layer_name(layer, rank).c_str(), name, size, rank, 1)) {}

template <int kRank>
AdaptiveMaxPool<kRank>::AdaptiveMaxPool(const PerAxis& output_size)
    : SizedPool("AdaptiveMaxPool", "output_size", output_size, kRank) {}

template <int kRank>
Tensor AdaptiveMaxPool<kRank>::operator()(const Tensor& x) const {
  return std::array{adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d}[kRank - 1](x, size_);
}

template <int kRank>
Extremes AdaptiveMaxPool<kRank>::with_indices(const Tensor& x) const {
  constexpr std::array kFunctions{adaptive_max_pool1d_with_indices, adaptive_max_pool2d_with_indices,
                                  adaptive_max_pool3d_with_indices};
  return kFunctions[kRank - 1](x, size_);
}

template <int kRank>
AdaptiveAvgPool<kRank>::AdaptiveAvgPool(const PerAxis& output_size)
    : SizedPool("AdaptiveAvgPool", "output_size", output_size, kRank) {}

template <int kRank>
Tensor AdaptiveAvgPool<kRank>::operator()(const Tensor& x) const {
  return std::array{adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d}[kRank - 1](x, size_);
}

template <int kRank>
ProbabilisticMaxPool<kRank>::ProbabilisticMaxPool(const PerAxis& kernel_size)
    : SizedPool("ProbabilisticMaxPool", "kernel_size", kernel_size, kRank) {}

template <int kRank>
PoolProbabilities ProbabilisticMaxPool<kRank>::operator()(const Tensor& z, const Tensor& t) const {
  constexpr std::array kFunctions{probabilistic_max_pool1d, probabilistic_max_pool2d, probabilistic_max_pool3d};
  return kFunctions[kRank - 1](z, size_, t);
}

template class MaxPool<1>;
template class MaxPool<2>;
template class MaxPool<3>;
template class MaxUnpool<1>;
template class MaxUnpool<2>;
template class MaxUnpool<3>;
template class AvgPool<1>;
template class AvgPool<2>;
template class AvgPool<3>;
template class StochasticPool<1>;
template class StochasticPool<2>;
template class StochasticPool<3>;
template class AdaptiveMaxPool<1>;
template class AdaptiveMaxPool<2>;
template class AdaptiveMaxPool<3>;
template class AdaptiveAvgPool<1>;
template class AdaptiveAvgPool<2>;
template class AdaptiveAvgPool<3>;
template class ProbabilisticMaxPool<1>;
template class ProbabilisticMaxPool<2>;
template class ProbabilisticMaxPool<3>;

}  // namespace reel::nn::detail
