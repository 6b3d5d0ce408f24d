#include <reel/core.h>

#include <array>

#include "models.h"

namespace reel::bench {
namespace {

/// A run of blocks, of which only the first changes the shape.
struct Stage {
  std::int64_t expansion, channels, blocks, stride;
};

constexpr std::array<Stage, 7> kStages{
    {{1, 16, 1, 1}, {6, 24, 2, 2}, {6, 32, 3, 2}, {6, 64, 4, 2}, {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}}};

nn::Sequential conv_norm_relu6(std::int64_t in, std::int64_t out, std::int64_t size, std::int64_t stride = 1,
                               std::int64_t groups = 1) {
  return {nn::Conv2d{in, out, size, {.stride = stride, .padding = size / 2, .groups = groups, .bias = false}},
          nn::BatchNorm2d{out}, nn::ReLU6{}};
}

struct InvertedResidual {
  nn::Sequential conv;
  bool keeps_shape = false;

  static InvertedResidual make(std::int64_t in, std::int64_t out, std::int64_t stride, std::int64_t expansion) {
    const std::int64_t hidden = in * expansion;
    InvertedResidual block{.conv = {}, .keeps_shape = in == out && stride == 1};
    if (expansion > 1) block.conv.push_back(conv_norm_relu6(in, hidden, 1));
    block.conv.push_back(conv_norm_relu6(hidden, hidden, 3, stride, hidden));
    block.conv.push_back(nn::Conv2d{hidden, out, 1, {.bias = false}});
    block.conv.push_back(nn::BatchNorm2d{out});
    return block;
  }

  Tensor operator()(const Tensor& x) const { return keeps_shape ? x + conv(x) : conv(x); }
};

}  // namespace

nn::Sequential mobilenet_v2() {
  std::int64_t channels = 32;
  nn::Sequential features;
  features.push_back(conv_norm_relu6(3, channels, 3, 2));
  for (const Stage& stage : kStages) {
    for (std::int64_t block = 0; block < stage.blocks; ++block) {
      features.push_back(
          InvertedResidual::make(channels, stage.channels, block == 0 ? stage.stride : 1, stage.expansion));
      channels = stage.channels;
    }
  }
  features.push_back(conv_norm_relu6(channels, 1280, 1));
  return {std::move(features), nn::AdaptiveAvgPool2d{1}, nn::Flatten{}, nn::Dropout{0.2}, nn::Linear{1280, 1000}};
}

}  // namespace reel::bench
