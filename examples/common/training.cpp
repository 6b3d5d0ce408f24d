#include "common/training.h"

#include <fmt/core.h>
#include <reel/core.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/progress_bar.h"
#include "common/stopwatch.h"

namespace reel::examples {

void announce(const Options& options, std::string_view set_name, const data::Splits& set) {
  fmt::print("{}: {} training and {} test images, {}\n", set_name, set.train.size(), set.test.size(),
             describe(options.compute));
  std::fflush(stdout);
}

std::string epoch_label(std::int64_t epoch, std::int64_t epochs) {
  return fmt::format("epoch {:{}}/{}", epoch, std::to_string(epochs).size(), epochs);
}

double train_epochs(const Options& options, data::Loader& batches, const Step& step) {
  const Stopwatch stopwatch;
  for (std::int64_t epoch = 1; epoch <= options.epochs; ++epoch) {
    ProgressBar progress{epoch_label(epoch, options.epochs), batches.size()};
    for (auto [images, labels] : batches) progress.advance(step(images, labels));
  }
  synchronize();
  return stopwatch.seconds();
}

double train_epochs(const Options& options, data::Loader& batches, const Step& step, optim::Optimizer& optimizer,
                    const optim::WarmupCosine& schedule) {
  std::int64_t steps_done = 0;
  return train_epochs(options, batches, [&](const Tensor& images, const Tensor& labels) {
    optimizer.set_lr(schedule(steps_done++));
    return step(images, labels);
  });
}

double accuracy(const Compute& compute, Classifier net, const data::Dataset& set) {
  const Step count_correct = evaluation_step(compute, std::move(net));
  const Tensor correct = zeros({}, {.dtype = DType::i64});
  data::Loader batches{set, {.batch_size = 500}};
  for (auto [images, labels] : batches) correct += count_correct(images, labels);
  return correct.item<double>() / static_cast<double>(set.size());
}

void report(const Options& options, const Results& results) {
  fmt::print("{}: test accuracy {:.2f}% after {:.1f} s of training\n", results.set_name, 100 * results.test_accuracy,
             results.train_seconds);
  report_json(options, results.set_name,
              {{"test_accuracy", results.test_accuracy}, {"train_seconds", results.train_seconds}});
}

void report_json(const Options& options, std::string_view set_name,
                 std::initializer_list<std::pair<const char*, double>> figures) {
  if (!options.json) return;
  nlohmann::ordered_json json;
  for (const auto& [name, value] : figures) json[name] = value;
  json.update({{"device", to_string(default_device())},
               {"dataset", set_name},
               {"precision", options.compute.precision_name()},
               {"eager", options.compute.eager},
               {"epochs", options.epochs},
               {"batch_size", options.batch_size},
               {"seed", options.seed}});
  fmt::print("{}\n", json.dump());
}

}  // namespace reel::examples
