#pragma once

#include <reel/core/compile.h>

#include <memory>
#include <mutex>

#include "plan/plan.h"
#include "runtime/lru_cache.h"

namespace reel::plan {

/// The recordings that one compiled function has made lately. One runs op by op until it repeats, then from a plan.
class PlanCache {
 public:
  /// Runs a sealed recording.
  void run(const Recording& recording);
  [[nodiscard]] CompileStats stats() const;
  [[nodiscard]] std::string last_plan() const;

 private:
  struct Entry {
    Sighting first;
    std::unique_ptr<Plan> plan;
  };

  bool try_replay(const Recording& recording);

  static constexpr std::size_t kCapacity = 64;

  mutable std::mutex mutex_;
  SharedArena arena_;
  LruCache<Entry> entries_{kCapacity};
  CompileStats stats_;
  std::shared_ptr<const std::string> last_plan_;
};

}  // namespace reel::plan
