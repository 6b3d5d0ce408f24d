#include "plan/recorder.h"

#include <reel/core/compile.h>

#include <utility>

#include "plan/plan_cache.h"
#include "runtime/environment.h"

namespace reel::plan {
namespace {

/// A function that runs on and on is cut into recordings of this many ops, which bounds their memory.
constexpr std::size_t kMaxRecordedOps = 1 << 15;

thread_local Recorder* active_recorder = nullptr;

}  // namespace

Recorder* Recorder::active() { return active_recorder; }
Recorder* Recorder::activate(Recorder* recorder) { return std::exchange(active_recorder, recorder); }

void Recorder::switch_to(Device device) {
  if (recording_.device() != device) run_pending();
  if (recording_.empty()) recording_.start(device);
}

void Recorder::adopt(const std::shared_ptr<Storage>& storage) {
  switch_to(storage->device());
  recording_.declare(storage, true);
}

void Recorder::append(const Op& op, Device device, Inputs inputs, Inputs targets, Inputs results) {
  switch_to(device);
  recording_.append(op, inputs, targets, results);
  if (recording_.op_count() >= kMaxRecordedOps) run_pending();
}

void Recorder::run_pending() {
  if (cache_ == nullptr || recording_.empty()) return;
  const UseRecorder paused(nullptr);
  try {
    recording_.seal();
    cache_->run(recording_);
  } catch (...) {
    recording_.clear();
    throw;
  }
  recording_.clear();
}

void run_pending() {
  if (active_recorder != nullptr) active_recorder->run_pending();
}

bool is_pending(const Storage& storage) {
  return active_recorder != nullptr && active_recorder->recording().slot_of(storage) != IdMap::kAbsent;
}

}  // namespace reel::plan

namespace reel::detail {

std::shared_ptr<plan::PlanCache> make_plan_cache() { return std::make_shared<plan::PlanCache>(); }

CompileStats stats_of(const plan::PlanCache& cache) { return cache.stats(); }
std::string last_plan_of(const plan::PlanCache& cache) { return cache.last_plan(); }

RecordingScope::RecordingScope(plan::PlanCache& cache) {
  static const bool kAlwaysEager = environment_flag("REEL_EAGER");
  if (kAlwaysEager || plan::Recorder::active() != nullptr) return;
  static thread_local plan::Recorder recorder;  // Reused, so that a call allocates nothing for its recording.
  recorder.set_cache(&cache);
  plan::Recorder::activate(&recorder);
  active_ = true;
}

void RecordingScope::finish() {
  if (std::exchange(active_, false)) plan::Recorder::activate(nullptr)->run_pending();
}

}  // namespace reel::detail
