#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/window.h>
#include <reel/nn/conv.h>

#include "layer_support.h"

namespace reel::nn::detail {
namespace {

constexpr std::array kConvNames{"Conv1d", "Conv2d", "Conv3d"};
constexpr std::array kTransposeNames{"ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d"};

void check_channels(const char* layer, std::int64_t in_channels, std::int64_t out_channels, std::int64_t groups) {
  require_at_least(layer, "in_channels", in_channels, 1);
  require_at_least(layer, "out_channels", out_channels, 1);
  if (in_channels % groups != 0 || out_channels % groups != 0) {
    fail("{}: groups is {}, but must divide both in_channels {} and out_channels {}", layer, groups, in_channels,
         out_channels);
  }
}

double fan_in_of(const Shape& weight) {
  double fan_in = 1;
  for (std::size_t dim = 1; dim < weight.size(); ++dim) fan_in *= static_cast<double>(weight[dim]);
  return fan_in;
}

Parameter initial_weight(std::int64_t filters, std::int64_t channels, const Window& window) {
  Shape stored = joined({filters}, window.all(&Window::Axis::kernel));
  stored.push_back(channels);
  Dims dims{0, window.rank + 1};
  for (std::int64_t dim = 1; dim <= window.rank; ++dim) dims.push_back(dim);
  return Parameter{initial_values(stored, fan_in_of(stored)).permute(dims)};
}

}  // namespace

template <int kRank>
Conv<kRank>::Conv(std::int64_t in_channels, std::int64_t out_channels, const PerAxis& kernel_size,
                  const ConvLayerOptions& options)
    : options_{options.stride, options.padding, options.dilation, options.groups, options.padding_mode, options.flip} {
  const Window window = conv_window(kConvNames[kRank - 1], kRank, kernel_size, options_);
  check_channels(kConvNames[kRank - 1], in_channels, out_channels, options.groups);
  weight = initial_weight(out_channels, in_channels / options.groups, window);
  if (options.bias) bias = Parameter{initial_values({out_channels}, fan_in_of(weight.shape()))};
}

template <int kRank>
Tensor Conv<kRank>::operator()(const Tensor& x) const {
  return std::array{conv1d, conv2d, conv3d}[kRank - 1](x, weight, bias, options_);
}

template <int kRank>
void Conv<kRank>::fields(Fields& field) {
  field("weight", weight);
  field("bias", bias);
  field("options", options_);
}

template <int kRank>
ConvTranspose<kRank>::ConvTranspose(std::int64_t in_channels, std::int64_t out_channels, const PerAxis& kernel_size,
                                    const ConvTransposeLayerOptions& options)
    : options_{options.stride, options.padding,  options.output_padding,
               options.groups, options.dilation, options.flip} {
  const Window window = conv_window(kTransposeNames[kRank - 1], kRank, kernel_size, options_);
  check_channels(kTransposeNames[kRank - 1], in_channels, out_channels, options.groups);
  weight = initial_weight(in_channels, out_channels / options.groups, window);
  if (options.bias) bias = Parameter{initial_values({out_channels}, fan_in_of(weight.shape()))};
}

template <int kRank>
constexpr auto kTranspose = std::array{conv_transpose1d, conv_transpose2d, conv_transpose3d}[kRank - 1];

template <int kRank>
Tensor ConvTranspose<kRank>::operator()(const Tensor& x) const {
  return kTranspose<kRank>(x, weight, bias, options_);
}

template <int kRank>
Tensor ConvTranspose<kRank>::operator()(const Tensor& x, const PerAxis& output_size) const {
  const char* layer = kTransposeNames[kRank - 1];
  check_image_shape(layer, "input", x.shape(), kRank);
  const Window window = conv_window(layer, kRank, PerAxis(extents_of(weight.shape(), kRank)), options_);
  const Extents wanted = checked_extents(layer, "output_size", output_size, kRank, 1);
  const Extents least = transposed_size(layer, x.shape(), window, options_.padding);
  Extents extra;
  for (std::size_t i = 0; i < kRank; ++i) {
    extra.push_back(wanted[i] - least[i]);
    const std::int64_t most = options_.padding.is_same() ? 0 : window.axes[i].stride - 1;
    if (extra[i] >= 0 && extra[i] <= most) continue;
    fail("{}: output_size is {}, but input {} allows from {} to {} along axis {}", layer, Dims(wanted), x.shape(),
         least[i], least[i] + most, i);
  }
  ConvTransposeOptions options = options_;
  options.output_padding = PerAxis(extra);
  return kTranspose<kRank>(x, weight, bias, options);
}

template <int kRank>
void ConvTranspose<kRank>::fields(Fields& field) {
  field("weight", weight);
  field("bias", bias);
  field("options", options_);
}

template class Conv<1>;
template class Conv<2>;
template class Conv<3>;
template class ConvTranspose<1>;
template class ConvTranspose<2>;
template class ConvTranspose<3>;

}  // namespace reel::nn::detail
