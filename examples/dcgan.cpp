// Trains a generator of handwritten digits against a discriminator, and draws what it makes.
#include <fmt/core.h>
#include <reel/reel.h>

#include <algorithm>
#include <cmath>

#include "common/mnist_set.h"
#include "common/training.h"

using namespace reel;

namespace {

constexpr std::int64_t kNoise = 64;

/// From noise [N, kNoise] to images in [-1, 1].
nn::Sequential make_generator() {
  const nn::ConvTranspose2dOptions doubling{.stride = 2, .padding = 1};
  return {nn::Linear{kNoise, 7 * 7 * 128},
          [](const Tensor& x) { return x.view({-1, 7, 7, 128}).permute({0, 3, 1, 2}); },
          nn::BatchNorm2d{128},
          nn::ReLU{},
          nn::ConvTranspose2d{128, 64, 4, doubling},
          nn::BatchNorm2d{64},
          nn::ReLU{},
          nn::ConvTranspose2d{64, 1, 4, doubling},
          nn::Tanh{}};
}

nn::Sequential make_reader(std::int64_t outputs) {
  const nn::Conv2dOptions halving{.stride = 2, .padding = 1};
  return {nn::Conv2d{1, 64, 4, halving},
          nn::LeakyReLU{0.2},
          nn::Conv2d{64, 128, 4, halving},
          nn::BatchNorm2d{128},
          nn::LeakyReLU{0.2},
          nn::Flatten{},
          nn::Linear{128 * 7 * 7, outputs}};
}

/// The inception score, by a classifier of digits: from 1, up to 10 where each image is clearly one digit and all
/// digits are equally common.
double score(const nn::Sequential& judge, const Tensor& images) {
  const auto each = Categorical::from_logits(judge(images));
  return std::exp(mean(kl_divergence(each, Categorical::from_probs(mean(each.probs(), 0)))).item<double>());
}

void train(const examples::Options& options) {
  const auto [set_name, set] = examples::load_mnist(options);
  examples::announce(options, set_name, set);
  const std::int64_t batch_size = std::min(options.batch_size, set.train.size());
  data::Loader batches{examples::with_range(set.train, -1, 1),
                       {.batch_size = batch_size, .shuffle = true, .drop_last = true}};

  nn::Sequential generator = make_generator(), discriminator = make_reader(1), judge = make_reader(10);
  const optim::AdamWOptions settings{.lr = 4e-4, .betas = {0.5, 0.999}, .weight_decay = 0};
  optim::AdamW generator_optimizer{nn::parameters(generator), settings};
  optim::AdamW discriminator_optimizer{nn::parameters(discriminator), settings};
  optim::AdamW judge_optimizer{nn::parameters(judge), settings};

  const auto loss_for = [&](const Tensor& images, double realness) {
    const Tensor logits = discriminator(images);
    return binary_cross_entropy_with_logits(logits, full_like(logits, realness));
  };
  const auto tell_apart = [&](const Tensor& real, const Tensor& noise) {
    return loss_for(real, 0.9) + loss_for(detach(generator(noise)), 0);
  };
  const auto deceive = [&](const Tensor& /*real*/, const Tensor& noise) { return loss_for(generator(noise), 1); };
  const auto discriminator_step = examples::descent_step(options.compute, tell_apart, discriminator_optimizer);
  const auto generator_step = examples::descent_step(options.compute, deceive, generator_optimizer);
  const auto judge_step = examples::training_step(options.compute, std::cref(judge), judge_optimizer);
  const double seconds = examples::train_epochs(options, batches, [&](const Tensor& real, const Tensor& labels) {
    judge_step(real, labels);
    discriminator_step(real, randn({batch_size, kNoise}));
    return generator_step(real, randn({batch_size, kNoise}));
  });

  nn::eval(generator);
  nn::eval(judge);
  data::Loader test{examples::with_range(set.test, -1, 1), {.batch_size = 2000}};
  const Tensor real = (*test.begin()).inputs;
  const Tensor made = generator(randn({std::max<std::int64_t>(real.size(0), 100), kNoise}));
  const std::string path = options.output + "/dcgan.png";
  data::save_image(path, made.narrow(0, 0, 100) / 2 + 0.5, {.nrow = 10});
  const double made_score = score(judge, made), real_score = score(judge, real);
  fmt::print("Wrote {}\nScore {:.2f} after {:.1f} s of training; real images score {:.2f}\n", path, made_score, seconds,
             real_score);
  examples::report_json(options, set_name,
                        {{"score", made_score}, {"real_score", real_score}, {"train_seconds", seconds}});
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_example({.name = "dcgan",
                                .data_set = "mnist",
                                .description = "Trains a DCGAN on MNIST, and draws the digits that it makes.",
                                .defaults = {.data = "datasets/mnist", .epochs = 15, .batch_size = 128, .output = "."},
                                .train = train},
                               argc, argv);
}
