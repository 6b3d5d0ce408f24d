#pragma once

#include <reel/core.h>
#include <reel/nn.h>

#include <cstdint>
#include <utility>

#include "support/dice.h"

namespace reel::testing {

/// A small classifier of images or of vectors, in f32.
struct RandomNetwork {
  /// The gradients of ReLU and max pooling jump, so that rounding can change them by far more than itself. A `smooth`
  /// network has no such jumps.
  RandomNetwork(std::uint64_t seed, bool smooth);

  nn::Sequential layers;
  Shape batch_shape;
  std::int64_t classes = 0;
};

namespace networks {

/// Larger than by default, so that a channel that is nearly flat does not magnify errors.
constexpr double kEps = 0.1;

struct Residual {
  nn::Sequential branch;

  Tensor operator()(const Tensor& x) const { return x + branch(x); }
};

/// Gives a plan a ReLU to fuse, yet has a continuous gradient.
inline Tensor eased_relu(const Tensor& x) {
  const Tensor positive = relu(x);
  return positive * tanh(positive);
}

class Builder {
 public:
  Builder(std::uint64_t seed, bool smooth) : dice_(seed), smooth_(smooth) {}

  void build(RandomNetwork& network) {
    nn::Sequential& layers = network.layers;
    const std::int64_t batch = dice_.one_of({13, 16});
    if (dice_.between(0, 2) > 0) {
      width_ = dice_.one_of({1, 3, 8});
      side_ = dice_.one_of({6, 7, 8});
      network.batch_shape = {batch, width_, side_, side_};
      for (int stage = 0; stage < 2; ++stage) add_image_stage(layers);
      if (dice_.coin()) {
        layers.push_back(nn::AdaptiveAvgPool2d{1});
        side_ = 1;
      }
      layers.push_back(nn::Flatten{});
      width_ *= side_ * side_;
    } else {
      width_ = dice_.one_of({11, 32});
      network.batch_shape = {4 * batch + batch % 2, width_};
      for (int stage = 0; stage < 2; ++stage) add_vector_stage(layers);
    }
    network.classes = dice_.one_of({3, 8, 10});
    layers.push_back(nn::Linear{width_, network.classes});
  }

 private:
  void add_image_stage(nn::Sequential& layers) {
    const std::int64_t channels = dice_.one_of({5, 8, 8, 16});
    add_convolution(layers, channels, side_ > 4 && dice_.between(0, 3) == 0 ? 2 : 1);
    add_activation(layers);
    if (dice_.coin()) {
      Residual block;
      add_convolution(block.branch, width_, 1);
      layers.push_back(std::move(block));
      add_activation(layers);
    }
    if (side_ >= 4 && dice_.coin()) {
      if (dice_.coin() && !smooth_) {
        layers.push_back(nn::MaxPool2d{2});
      } else {
        layers.push_back(nn::AvgPool2d{2});
      }
      side_ /= 2;
    }
  }

  void add_convolution(nn::Sequential& layers, std::int64_t channels, std::int64_t stride) {
    const std::int64_t size = dice_.one_of({1, 3, 3});
    const std::int64_t groups = channels == width_ && dice_.between(0, 3) == 0 ? channels : 1;
    layers.push_back(nn::Conv2d{
        width_, channels, size, {.stride = stride, .padding = size / 2, .groups = groups, .bias = dice_.coin()}});
    if (dice_.between(0, 3) > 0) layers.push_back(nn::BatchNorm2d{channels, {.eps = kEps}});
    width_ = channels;
    side_ = (side_ - 1) / stride + 1;
  }

  void add_vector_stage(nn::Sequential& layers) {
    const std::int64_t width = dice_.one_of({13, 16, 40});
    layers.push_back(nn::Linear{width_, width, {.bias = dice_.between(0, 3) > 0}});
    width_ = width;
    if (dice_.between(0, 2) == 0) layers.push_back(nn::BatchNorm1d{width, {.eps = kEps}});
    add_activation(layers);

    const std::int64_t hidden = dice_.one_of({19, 32});
    const bool norm_first = dice_.coin();
    Residual block;
    if (norm_first) block.branch.push_back(nn::LayerNorm{width, {.eps = kEps}});
    block.branch.push_back(nn::Linear{width, hidden});
    add_activation(block.branch);
    block.branch.push_back(nn::Linear{hidden, width});
    layers.push_back(std::move(block));
    if (!norm_first) layers.push_back(nn::LayerNorm{width, {.eps = kEps}});
  }

  void add_activation(nn::Sequential& layers) {
    switch (dice_.between(0, 7)) {
      case 0: layers.push_back(nn::GELU{}); break;
      case 1: layers.push_back(nn::GELU{GeluApproximation::tanh}); break;
      case 2: layers.push_back(nn::SiLU{}); break;
      case 3: smooth_ ? layers.push_back(nn::Tanh{}) : layers.push_back(nn::LeakyReLU{0.2}); break;
      default: smooth_ ? layers.push_back(eased_relu) : layers.push_back(nn::ReLU{}); break;
    }
  }

  Dice dice_;
  bool smooth_;
  std::int64_t width_ = 0;  ///< The channels or features so far.
  std::int64_t side_ = 0;
};

}  // namespace networks

inline RandomNetwork::RandomNetwork(std::uint64_t seed, bool smooth) {
  manual_seed(seed);
  networks::Builder(seed, smooth).build(*this);
  // Gains of 1, and shifts and means of 0, would hide a plan that forgets them.
  for (const auto& [name, x] : nn::state_dict(layers)) {
    if (x.dim() == 1) x.add_(0.4 * rand_like(x) - 0.2);
  }
}

}  // namespace reel::testing
