// Trains ResNet-18 to tell ten kinds of animals and vehicles apart.
#include <fmt/core.h>
#include <reel/reel.h>

#include <algorithm>

#include "common/resnet.h"
#include "common/training.h"

using namespace reel;

namespace {

void train(const examples::Options& options) {
  if (!data::holds_cifar10(options.data)) {
    throw Error(fmt::format("CIFAR-10 is not in {}: pass --download to fetch it, or --data DIR", options.data));
  }
  const data::Splits set = data::cifar10(options.data);
  examples::announce(options, "CIFAR-10", set);

  const std::int64_t batch_size = std::min(options.batch_size, set.train.size());
  data::Loader batches{
      set.train, {.batch_size = batch_size, .shuffle = true, .drop_last = true, .crop = {.padding = 4}, .flip = true}};
  const std::int64_t steps = options.epochs * batches.size();

  examples::ResNet net = examples::cifar_resnet18();
  optim::SGD optimizer{nn::parameters(net), {.momentum = 0.9, .weight_decay = 5e-4, .nesterov = true}};
  // SGD's best rate grows in proportion to the batch size, until batches are large.
  const double peak_lr = 0.4 * std::min(static_cast<double>(batch_size), 1024.0) / 512;
  const optim::WarmupCosine schedule{peak_lr, steps, {.warmup_steps = steps / 5}};
  const auto step = examples::training_step(options.compute, std::cref(net), optimizer, {.label_smoothing = 0.1});
  const double seconds = examples::train_epochs(options, batches, step, optimizer, schedule);

  nn::eval(net);
  const double accuracy = examples::accuracy(options.compute, std::cref(net), set.test);
  examples::report(options, {.set_name = "CIFAR-10", .test_accuracy = accuracy, .train_seconds = seconds});
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_example({.name = "cifar10",
                                .description = "Trains ResNet-18 on CIFAR-10.",
                                .defaults = {.data = "datasets/cifar-10", .epochs = 40, .batch_size = 512},
                                .train = train},
                               argc, argv);
}
