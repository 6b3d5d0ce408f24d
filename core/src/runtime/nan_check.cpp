#include "runtime/nan_check.h"

#include <fmt/format.h>
#include <reel/core/debug.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <atomic>

#include "plan/recorder.h"
#include "runtime/environment.h"

namespace reel {
namespace {

std::atomic<bool> detecting = environment_flag("REEL_DETECT_NAN");
thread_local bool is_checking = false;

/// Keeps the check's own ops from being checked or taped.
class Checking {
 public:
  Checking() { is_checking = true; }
  ~Checking() { is_checking = false; }
  Checking(const Checking&) = delete;
  Checking& operator=(const Checking&) = delete;

 private:
  Untaped untaped_;
};

bool has_nan(const Tensor& x) { return is_floating(x.dtype()) && any(isnan(x)).item<bool>(); }

std::string describe_input(const Tensor& x) {
  if (is_number(x)) return fmt::format("{}", value_of_number(x).to_double());
  std::string type = fmt::format("{}{}", x.dtype(), x.shape());
  if (x.numel() == 0 || !is_floating(x.dtype())) return type;
  if (has_nan(x)) return type + " that has a NaN already";
  return fmt::format("{} from {:g} to {:g}", type, amin(x).item<double>(), amax(x).item<double>());
}

}  // namespace

void set_detect_nan(bool enabled) { detecting = enabled; }
bool detects_nan() { return detecting.load(std::memory_order_relaxed); }

void check_for_nan(const Op& op, Inputs inputs, Inputs targets, Inputs results) {
  const plan::Recorder* recorder = plan::Recorder::active();
  if (is_checking || (recorder != nullptr && recorder->is_for_decomposition())) return;
  const Checking checking;
  if (std::ranges::none_of(results, has_nan) && std::ranges::none_of(targets, has_nan)) return;

  constexpr std::size_t kMaxListed = 8;
  std::vector<std::string> described;
  for (const Tensor& x : inputs.first(std::min(inputs.size(), kMaxListed))) described.push_back(describe_input(x));
  if (inputs.size() > kMaxListed) described.emplace_back("...");
  throw NanError(fmt::format("{}: produced a NaN from {}", op.name(), fmt::join(described, ", ")));
}

}  // namespace reel
