#include "measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/stopwatch.h"

namespace reel::bench {
namespace {

using Json = nlohmann::ordered_json;

/// Set-up lasts until a step has been planned and replayed. The peers, too, count four steps up to their first replay.
constexpr std::int64_t kStepsToReplay = 4;
constexpr std::int64_t kLeastSteps = 5;
constexpr double kSampleSeconds = 0.2;

/// A workload's model and optimizer, and one batch on the device.
class Trainer {
 public:
  Trainer(const Workload& workload, const examples::Compute& compute)
      : name_(workload.name),
        model_(workload.model()),
        optimizer_(workload.optimizer(nn::parameters(model_))),
        batch_(workload.batches.draw(workload.batches.shape, workload.batches.classes)),
        step_(examples::training_step(compute, std::cref(model_), *optimizer_)) {}
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  /// Returns the seconds per step.
  double run(std::int64_t steps) {
    synchronize();
    const examples::Stopwatch stopwatch;
    for (std::int64_t step = 0; step < steps; ++step) loss_ = step_(batch_.inputs, batch_.targets);
    synchronize();
    return stopwatch.seconds() / static_cast<double>(steps);
  }

  [[nodiscard]] double finite_loss() const {
    const auto loss = loss_.item<double>();
    if (!std::isfinite(loss)) throw Error(fmt::format("{}: the last step's loss is {}", name_, loss));
    return loss;
  }

 private:
  std::string_view name_;
  nn::Sequential model_;
  std::unique_ptr<optim::Optimizer> optimizer_;
  data::Batch batch_;
  examples::Step step_;
  Tensor loss_;
};

double rounded(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::round(value * scale) / scale;
}

Json describe(const Workload& workload, const examples::Compute& compute) {
  return {{"workload", workload.name},
          {"mode", compute.eager ? "reel_eager" : "reel_compile"},
          {"precision", compute.precision_name()}};
}

}  // namespace

std::string measure(const Workload& workload, const examples::Compute& compute) {
  trim_memory();
  const examples::Stopwatch since_start;
  Trainer trainer{workload, compute};
  trainer.run(compute.eager ? 1 : kStepsToReplay);
  const double setup_seconds = since_start.seconds();

  trainer.run(kLeastSteps);
  const auto steps = std::max(kLeastSteps, static_cast<std::int64_t>(kSampleSeconds / trainer.run(kLeastSteps)));
  std::array<double, 7> samples_ms{};
  for (double& sample : samples_ms) sample = 1e3 * trainer.run(steps);
  std::ranges::sort(samples_ms);

  trim_memory();
  reset_peak_memory();
  trainer.run(1);

  const bool on_gpu = default_device() == Device::cuda;
  Json result = describe(workload, compute);
  result["step_ms"] = rounded(samples_ms[samples_ms.size() / 2], 4);
  if (on_gpu && !compute.eager && is_half(compute.precision)) result["target_ms"] = workload.target_ms;
  result["spread_ms"] = rounded(samples_ms.back() - samples_ms.front(), 4);
  result["setup_s"] = rounded(setup_seconds, 2);
  result["reserved_mib"] = memory_stats().peak_reserved >> 20;
  result["loss"] = rounded(trainer.finite_loss(), 4);
  result["gpu"] = on_gpu ? Json(device_name(Device::cuda)) : Json(nullptr);
  return result.dump();
}

std::string run_untimed(const Workload& workload, const examples::Compute& compute, std::int64_t steps) {
  Trainer trainer{workload, compute};
  trainer.run(steps);
  Json result = describe(workload, compute);
  result["steps"] = steps;
  result["loss"] = rounded(trainer.finite_loss(), 4);
  return result.dump();
}

}  // namespace reel::bench
