// Reads digits that are turned, scaled and moved at random. A spatial transformer learns, from the labels alone, to
// find each digit and set it straight for a small classifier.
#include <fmt/core.h>
#include <reel/reel.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/mnist_set.h"
#include "common/training.h"

using namespace reel;

namespace {

constexpr std::int64_t kDigitSide = 28, kCanvasSide = 48;

/// `theta` maps each pixel of the result to the place in `images` that it shows.
Tensor warp(const Tensor& images, const Tensor& theta, std::int64_t side) {
  const Tensor grid = affine_grid(theta, {images.size(0), 1, side, side}, {.align_corners = true});
  return grid_sample(images, grid, {.align_corners = true});
}

/// Each digit on a larger canvas: turned by up to 60 degrees, scaled by 0.7 to 1.2, and moved by up to 10 pixels.
Tensor distort(const Tensor& digits) {
  const auto uniform = [&](double low, double high) { return rand({digits.size(0)}) * (high - low) + low; };
  const Tensor angle = uniform(-1, 1) * (std::numbers::pi / 3);
  const Tensor zoom = (1.0 * kCanvasSide / kDigitSide) / uniform(0.7, 1.2);
  const Tensor c = zoom * cos(angle), s = zoom * sin(angle);
  const Tensor x = uniform(-10, 10) / (kCanvasSide / 2), y = uniform(-10, 10) / (kCanvasSide / 2);
  return warp(digits, stack({c, -s, c * x - s * y, s, c, s * x + c * y}, 1).view({-1, 2, 3}), kCanvasSide);
}

struct Net {
  nn::Sequential locator{nn::Conv2d{1, 32, 5, {.stride = 2, .padding = 2}},
                         nn::ReLU{},
                         nn::Conv2d{32, 64, 3, {.stride = 2, .padding = 1}},
                         nn::ReLU{},
                         nn::Conv2d{64, 64, 3, {.stride = 2, .padding = 1}},
                         nn::ReLU{},
                         nn::Flatten{},
                         nn::Linear{64 * 6 * 6, 128},
                         nn::ReLU{}};
  nn::Linear pose{128, 6};
  nn::Sequential classifier{nn::Flatten{}, nn::Linear{kDigitSide * kDigitSide, 256}, nn::ReLU{}, nn::Linear{256, 10}};

  /// The offset from the identity is damped: a window that jumps off its digit gets no gradient to bring it back.
  Tensor straighten(const Tensor& canvases) const {
    const Tensor theta = eye(3).narrow(0, 0, 2) + 0.25 * pose(locator(canvases)).view({-1, 2, 3});
    return warp(canvases, theta, kDigitSide);
  }

  Tensor operator()(const Tensor& canvases) const { return classifier(straighten(canvases)); }
};

/// Pairs of an input and what the transformer makes of it.
void draw(const Net& net, const data::Dataset& set, const std::string& path) {
  data::Loader batches{set, {.batch_size = 40}};
  const Tensor canvases = distort((*batches.begin()).inputs);
  const Tensor views = interpolate(net.straighten(canvases), {.size = kCanvasSide, .mode = InterpolateMode::bilinear});
  data::save_image(path, stack({canvases, views}, 1).flatten(0, 1), {.nrow = 10, .pad_value = 0.5});
  fmt::print("Wrote {}\n", path);
}

void train(const examples::Options& options) {
  const auto [set_name, set] = examples::load_mnist(options);
  examples::announce(options, set_name, set);
  // Black must be zero, as that is what lies outside an image.
  const data::Dataset train_set = examples::with_range(set.train, 0, 1);
  const data::Dataset test_set = examples::with_range(set.test, 0, 1);

  const std::int64_t batch_size = std::min(options.batch_size, train_set.size());
  data::Loader batches{train_set, {.batch_size = batch_size, .shuffle = true, .drop_last = true}};
  const std::int64_t steps = options.epochs * batches.size();

  Net net;
  net.pose.weight.zero_();
  net.pose.bias.zero_();
  const auto classify = [&](const Tensor& digits) { return net(distort(digits)); };
  optim::AdamW optimizer{nn::parameters(net)};
  const double peak_lr = 2e-3 * std::sqrt(std::min(static_cast<double>(batch_size), 512.0) / 256);
  const optim::WarmupCosine schedule{peak_lr, steps, {.warmup_steps = steps / 10}};
  const auto step = examples::training_step(options.compute, classify, optimizer);
  const double seconds = examples::train_epochs(options, batches, step, optimizer, schedule);

  const double accuracy = examples::accuracy(options.compute, classify, test_set);
  draw(net, test_set, options.output + "/spatial_transformer.png");
  examples::report(options, {.set_name = set_name, .test_accuracy = accuracy, .train_seconds = seconds});
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_example(
      {.name = "spatial_transformer",
       .data_set = "mnist",
       .description = "Trains a spatial transformer on distorted MNIST, and draws what it sees.",
       .defaults = {.data = "datasets/mnist", .epochs = 30, .batch_size = 256, .output = "."},
       .train = train},
      argc, argv);
}
