#include "measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "common/stopwatch.h"
#include "process_age.h"

namespace reel::bench {
namespace {

using Json = nlohmann::ordered_json;

/// Set-up lasts until a step has been planned and replayed. The peers, too, count four steps up to their first replay.
constexpr std::int64_t kStepsToReplay = 4;
constexpr std::int64_t kLeastSteps = 5;
constexpr double kSampleSeconds = 0.2;

/// A workload that has been built on the device.
class Runner {
 public:
  Runner(const Workload& workload, const examples::Compute& asked)
      : name_(workload.name),
        compute_{.precision = workload.precision.value_or(asked.precision), .eager = asked.eager},
        task_(workload.build(compute_.precision)),
        compiled_(task_.step) {}

  /// Returns the seconds per step.
  double run(std::int64_t steps) {
    synchronize();
    const examples::Stopwatch stopwatch;
    for (std::int64_t step = 0; step < steps; ++step) result_ = compute_.eager ? task_.step() : compiled_();
    synchronize();
    return stopwatch.seconds() / static_cast<double>(steps);
  }

  /// Runs steps one at a time, to see which is the first that comes from a plan.
  void warm_up(std::int64_t steps) {
    for (std::int64_t step = 0; step < steps; ++step) {
      run(1);
      if (!age_at_first_replay_ && compiled_.stats().replayed > 0) age_at_first_replay_ = process_age();
    }
  }

  [[nodiscard]] Profile profile() const { return compiled_.profile(); }

  [[nodiscard]] std::optional<double> age_at_first_replay() const { return age_at_first_replay_; }

  /// For an inference, the mean logit.
  [[nodiscard]] double finite_loss() const {
    const auto loss = mean(result_).item<double>();
    if (!std::isfinite(loss)) throw Error(fmt::format("{}: the last step's loss is {}", name_, loss));
    return loss;
  }

  [[nodiscard]] Json describe() const {
    return {{"workload", name_},
            {"mode", compute_.eager ? "reel_eager" : "reel_compile"},
            {"precision", compute_.precision_name()},
            {"parameters", task_.parameters}};
  }

 private:
  std::string_view name_;
  examples::Compute compute_;
  Task task_;
  Compiled<std::function<Tensor()>> compiled_;
  Tensor result_;
  std::optional<double> age_at_first_replay_;
};

double rounded(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::round(value * scale) / scale;
}

}  // namespace

std::string measure(const Workload& workload, const examples::Compute& compute, bool first_in_process) {
  trim_memory();
  const examples::Stopwatch since_start;
  Runner runner{workload, compute};
  runner.warm_up(compute.eager ? 1 : kStepsToReplay);
  const double setup_seconds = since_start.seconds();

  runner.warm_up(kLeastSteps);
  const auto steps = std::max(kLeastSteps, static_cast<std::int64_t>(kSampleSeconds / runner.run(kLeastSteps)));
  std::array<double, 7> samples_ms{};
  for (double& sample : samples_ms) sample = 1e3 * runner.run(steps);
  std::ranges::sort(samples_ms);

  trim_memory();
  reset_peak_memory();
  runner.run(1);

  const bool on_gpu = default_device() == Device::cuda;
  Json result = runner.describe();
  result["step_ms"] = rounded(samples_ms[samples_ms.size() / 2], 4);
  if (workload.target_ms && on_gpu && !compute.eager && is_half(compute.precision)) {
    result["target_ms"] = *workload.target_ms;
  }
  result["spread_ms"] = rounded(samples_ms.back() - samples_ms.front(), 4);
  result["setup_s"] = rounded(setup_seconds, 2);
  if (const auto age = runner.age_at_first_replay(); age && first_in_process) {
    result["first_planned_step_s"] = rounded(*age, 2);
  }
  result["reserved_mib"] = memory_stats().peak_reserved >> 20;
  result["loss"] = rounded(runner.finite_loss(), 4);
  result["gpu"] = on_gpu ? Json(device_name(Device::cuda)) : Json(nullptr);
  return result.dump();
}

Profile profile(const Workload& workload, const examples::Compute& compute) {
  Runner runner{workload, {.precision = compute.precision, .eager = false}};
  runner.run(kLeastSteps);
  return runner.profile();
}

std::string run_untimed(const Workload& workload, const examples::Compute& compute, std::int64_t steps) {
  Runner runner{workload, compute};
  runner.run(steps);
  Json result = runner.describe();
  result["steps"] = steps;
  result["loss"] = rounded(runner.finite_loss(), 4);
  return result.dump();
}

}  // namespace reel::bench
