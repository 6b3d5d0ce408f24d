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
  fmt::print("{}: {} training and {} test images, on {} in {}, {}\n", set_name, set.train.size(), set.test.size(),
             device_name(default_device()), options.compute.precision_name(),
             options.compute.eager ? "eager" : "compiled");
  std::fflush(stdout);
}

double train_epochs(const Options& options, data::Loader& batches, const Step& step, optim::Optimizer& optimizer,
                    const optim::WarmupCosine& schedule) {
  const Stopwatch stopwatch;
  const std::size_t digits = std::to_string(options.epochs).size();
  std::int64_t steps_done = 0;
  for (std::int64_t epoch = 1; epoch <= options.epochs; ++epoch) {
    ProgressBar progress{fmt::format("epoch {:{}}/{}", epoch, digits, options.epochs), batches.size()};
    for (auto [images, labels] : batches) {
      optimizer.set_lr(schedule(steps_done++));
      progress.advance(step(images, labels));
    }
  }
  synchronize();
  return stopwatch.seconds();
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
