#include "plan/plan_cache.h"

#include <reel/core/error.h>

#include "plan/interpreter.h"

namespace reel::plan {
namespace {

thread_local Profile* active_profile = nullptr;

}  // namespace

void PlanCache::run(const Recording& recording) {
  constexpr std::int64_t kFirstRecordings = 4;
  if (!try_replay(recording)) interpret(recording, stats().interpreted <= kFirstRecordings);
  if (recording.device() == Device::cpu) backend(Device::cpu).poll();
}

bool PlanCache::try_replay(const Recording& recording) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[recording.key().words()];
  if (entry.first.storages.empty()) {
    entry.first = Sighting::of(recording);
    if (active_profile == nullptr) {
      ++stats_.interpreted;
      return false;
    }
  }
  try {
    if (entry.plan == nullptr) {
      entry.plan = std::make_unique<Plan>(recording, entry.first);
      ++stats_.planned;
    }
    entry.plan->replay(recording, arena_, active_profile);
    if (last_plan_ != entry.plan->text()) last_plan_ = entry.plan->text();
  } catch (const OutOfMemory&) {
    // Op by op needs no single large block, and may still fit.
    ++stats_.interpreted;
    return false;
  }
  ++stats_.replayed;
  return true;
}

CompileStats PlanCache::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

std::string PlanCache::last_plan() const {
  const std::scoped_lock lock(mutex_);
  return last_plan_ != nullptr ? *last_plan_ : "";
}

}  // namespace reel::plan

namespace reel::detail {

ProfilingScope::ProfilingScope(Profile& profile) : outer_(std::exchange(plan::active_profile, &profile)) {}
ProfilingScope::~ProfilingScope() { plan::active_profile = outer_; }

}  // namespace reel::detail
