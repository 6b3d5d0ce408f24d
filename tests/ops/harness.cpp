#include "ops/harness.h"

#include <algorithm>
#include <cmath>

namespace reel::testing {
namespace {

/// One broken kernel can fail every case; more lines than this would bury the other families' failures.
constexpr int kMaxReported = 25;

}  // namespace

void FamilyRun::each_case(Scenario scenario, const std::string& variant,
                          const std::function<std::string(const OpCase&)>& find_problem) {
  for (const OpCase& op : op_cases()) {
    if (op.family != family_ || !applies(op, scenario)) continue;
    std::string problem;
    try {
      problem = find_problem(op);
      synchronize();
    } catch (const std::exception& error) {
      problem = std::string("threw ") + error.what();
      discard_device_errors();
    }
    if (!problem.empty() && ++failures_ > kMaxReported) continue;
    if (!problem.empty() && failures_ == kMaxReported) problem += " (further failures are not shown)";
    const std::string subject = std::string(op.name) + " (" + to_string(scenario) + ", " + variant + ')';
    check_no_problem("ops", 0, subject, problem);
  }
}

Accuracy accuracy_of(DType dtype, Scenario scenario) {
  if (dtype == DType::f64) return {.share = 1e-11, .least_scale = 1};
  if (is_half(dtype)) return {.share = 3 * epsilon(dtype)};
  const bool large = scenario == Scenario::aligned || scenario == Scenario::odd;
  return {.share = (large ? 512 : 128) * epsilon(dtype)};
}

std::string mismatch(const Tensor& actual, const Tensor& exact, Accuracy accuracy) {
  if (!is_floating(exact.dtype())) return mismatch(actual, exact, 0.0);
  double scale = accuracy.least_scale;
  for (const double value : exact.to_vector<double>()) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  return mismatch(actual, exact, Tolerance{.absolute = accuracy.share * scale});
}

std::string mismatch(const Outcome& actual, const Outcome& exact, Accuracy accuracy) {
  std::string problem = about("result", mismatch(actual.result, exact.result, accuracy));
  for (std::size_t i = 0; problem.empty() && i < exact.gradients.size(); ++i) {
    if (!exact.gradients[i].defined()) continue;
    problem = about("gradient " + std::to_string(i), mismatch(actual.gradients[i], exact.gradients[i], accuracy));
  }
  return problem;
}

std::string about(const std::string& subject, const std::string& problem) {
  return problem.empty() ? problem : subject + ": " + problem;
}

}  // namespace reel::testing
