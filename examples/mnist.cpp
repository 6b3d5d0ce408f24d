// Trains a small convolutional network to read handwritten digits.
#include <reel/reel.h>

#include <algorithm>
#include <cmath>

#include "common/mnist_set.h"
#include "common/training.h"

using namespace reel;

namespace {

struct Net {
  nn::Conv2d conv1{1, 32, 3}, conv2{32, 64, 3};
  nn::Dropout drop1{0.25}, drop2{0.25};
  nn::Linear fc1{9216, 128}, fc2{128, 10};

  Tensor operator()(Tensor x) const {
    x = max_pool2d(relu(conv2(relu(conv1(x)))), 2);
    x = relu(fc1(drop1(x).flatten(1)));
    return fc2(drop2(x));
  }
};

void train(const examples::Options& options) {
  const auto [set_name, set] = examples::load_mnist(options);
  examples::announce(options, set_name, set);

  const std::int64_t batch_size = std::min(options.batch_size, set.train.size());
  data::Loader batches{set.train,
                       {.batch_size = batch_size, .shuffle = true, .drop_last = true, .crop = {.padding = 2}}};
  const std::int64_t steps = options.epochs * batches.size();

  Net net;
  optim::AdamW optimizer{nn::parameters(net)};
  // Adam's best rate grows with the root of the batch size, until batches are large.
  const double peak_lr = 3e-3 * std::sqrt(std::min(static_cast<double>(batch_size), 512.0) / 128);
  const optim::WarmupCosine schedule{peak_lr, steps, {.warmup_steps = steps / 10}};
  const auto step = examples::training_step(options.compute, std::cref(net), optimizer);
  const double seconds = examples::train_epochs(options, batches, step, optimizer, schedule);

  nn::eval(net);
  const double accuracy = examples::accuracy(options.compute, std::cref(net), set.test);
  examples::report(options, {.set_name = set_name, .test_accuracy = accuracy, .train_seconds = seconds});
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_example({.name = "mnist",
                                .description = "Trains a small convolutional network on MNIST.\nWithout --data, and "
                                               "without MNIST in the default folder, it trains on Fashion-MNIST.",
                                .defaults = {.data = "datasets/mnist", .epochs = 8, .batch_size = 128},
                                .train = train},
                               argc, argv);
}
