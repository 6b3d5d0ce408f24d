#include "common/resnet.h"

#include <reel/core.h>

namespace reel::examples {
namespace {

/// No bias: the batch norm that follows would cancel it.
nn::Conv2d conv(std::int64_t in, std::int64_t out, std::int64_t size, std::int64_t stride = 1) {
  return {in, out, size, {.stride = stride, .padding = size / 2, .bias = false}};
}

/// Gives a block's input the shape of its output. An empty Sequential returns its input.
nn::Sequential shortcut(std::int64_t in, std::int64_t out, std::int64_t stride) {
  if (in == out && stride == 1) return {};
  return {conv(in, out, 1, stride), nn::BatchNorm2d{out}};
}

struct BasicBlock {
  nn::Conv2d conv1;
  nn::BatchNorm2d bn1;
  nn::Conv2d conv2;
  nn::BatchNorm2d bn2;
  nn::Sequential downsample;

  static BasicBlock make(std::int64_t in, std::int64_t out, std::int64_t stride) {
    return {.conv1 = conv(in, out, 3, stride),
            .bn1 = nn::BatchNorm2d{out},
            .conv2 = conv(out, out, 3),
            .bn2 = nn::BatchNorm2d{out},
            .downsample = shortcut(in, out, stride)};
  }

  Tensor operator()(const Tensor& x) const {
    const Tensor y = bn2(conv2(relu(bn1(conv1(x)))));
    return relu(y + downsample(x));
  }
};

/// Does its 3 x 3 convolution in a quarter of its output's channels.
struct Bottleneck {
  nn::Conv2d conv1;
  nn::BatchNorm2d bn1;
  nn::Conv2d conv2;
  nn::BatchNorm2d bn2;
  nn::Conv2d conv3;
  nn::BatchNorm2d bn3;
  nn::Sequential downsample;

  static Bottleneck make(std::int64_t in, std::int64_t out, std::int64_t stride) {
    const std::int64_t width = out / 4;
    return {.conv1 = conv(in, width, 1),
            .bn1 = nn::BatchNorm2d{width},
            .conv2 = conv(width, width, 3, stride),
            .bn2 = nn::BatchNorm2d{width},
            .conv3 = conv(width, out, 1),
            .bn3 = nn::BatchNorm2d{out},
            .downsample = shortcut(in, out, stride)};
  }

  Tensor operator()(const Tensor& x) const {
    Tensor y = relu(bn1(conv1(x)));
    y = relu(bn2(conv2(y)));
    y = bn3(conv3(y));
    return relu(y + downsample(x));
  }
};

/// A run of blocks, of which only the first changes the shape.
template <class Block>
nn::Sequential stage(int blocks, std::int64_t in, std::int64_t out, std::int64_t stride) {
  nn::Sequential layers;
  layers.push_back(Block::make(in, out, stride));
  for (int block = 1; block < blocks; ++block) layers.push_back(Block::make(out, out, 1));
  return layers;
}

}  // namespace

Tensor ResNet::operator()(const Tensor& images) const {
  Tensor x = maxpool(relu(bn1(conv1(images))));
  x = layer4(layer3(layer2(layer1(x))));
  return fc(adaptive_avg_pool2d(x, 1).flatten(1));
}

ResNet cifar_resnet18(std::int64_t classes) {
  return {.conv1 = conv(3, 64, 3),
          .bn1 = nn::BatchNorm2d{64},
          .maxpool = {},
          .layer1 = stage<BasicBlock>(2, 64, 64, 1),
          .layer2 = stage<BasicBlock>(2, 64, 128, 2),
          .layer3 = stage<BasicBlock>(2, 128, 256, 2),
          .layer4 = stage<BasicBlock>(2, 256, 512, 2),
          .fc = {512, classes}};
}

ResNet resnet50(std::int64_t classes) {
  return {.conv1 = conv(3, 64, 7, 2),
          .bn1 = nn::BatchNorm2d{64},
          .maxpool = nn::Sequential{nn::MaxPool2d{3, {.stride = 2, .padding = 1}}},
          .layer1 = stage<Bottleneck>(3, 64, 256, 1),
          .layer2 = stage<Bottleneck>(4, 256, 512, 2),
          .layer3 = stage<Bottleneck>(6, 512, 1024, 2),
          .layer4 = stage<Bottleneck>(3, 1024, 2048, 2),
          .fc = {2048, classes}};
}

}  // namespace reel::examples
