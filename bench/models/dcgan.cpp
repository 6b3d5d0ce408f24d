#include <reel/core.h>

#include "models.h"

namespace reel::bench {
namespace {

nn::ConvTranspose2d doubling(std::int64_t in, std::int64_t out) {
  return {in, out, 4, {.stride = 2, .padding = 1, .bias = false}};
}

nn::Conv2d halving(std::int64_t in, std::int64_t out) {
  return {in, out, 4, {.stride = 2, .padding = 1, .bias = false}};
}

}  // namespace

nn::Sequential dcgan_generator(std::int64_t noise_width) {
  nn::Sequential layers{nn::ConvTranspose2d{noise_width, 512, 4, {.bias = false}}};
  for (const std::int64_t width : {512, 256, 128, 64}) {
    layers.push_back(nn::BatchNorm2d{width});
    layers.push_back(nn::ReLU{});
    layers.push_back(doubling(width, width > 64 ? width / 2 : 3));
  }
  layers.push_back(nn::Tanh{});
  return layers;
}

nn::Sequential dcgan_discriminator() {
  nn::Sequential layers{halving(3, 64), nn::LeakyReLU{0.2}};
  for (const std::int64_t width : {128, 256, 512}) {
    layers.push_back(halving(width / 2, width));
    layers.push_back(nn::BatchNorm2d{width});
    layers.push_back(nn::LeakyReLU{0.2});
  }
  layers.push_back(nn::Conv2d{512, 1, 4, {.bias = false}});
  layers.push_back([](const Tensor& logits) { return logits.flatten(); });
  return layers;
}

}  // namespace reel::bench
