#pragma once

#include <reel/core/profile.h>

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace reel {

/// What a compiled function has done so far. A call makes one recording, and one more after each read of a value.
struct CompileStats {
  /// Recordings that ran op by op.
  std::int64_t interpreted = 0;
  /// Recordings that ran from a plan.
  std::int64_t replayed = 0;
  /// Plans that were built.
  std::int64_t planned = 0;
};

namespace plan {
class PlanCache;
}

namespace detail {

std::shared_ptr<plan::PlanCache> make_plan_cache();
CompileStats stats_of(const plan::PlanCache& cache);
std::string last_plan_of(const plan::PlanCache& cache);

/// While it lives, this thread's recordings are planned at once, and their kernels timed into `profile`.
class ProfilingScope {
 public:
  explicit ProfilingScope(Profile& profile);
  ~ProfilingScope();
  ProfilingScope(const ProfilingScope&) = delete;
  ProfilingScope& operator=(const ProfilingScope&) = delete;

 private:
  Profile* outer_;
};

/// Records this thread's ops until `finish` runs them. Inside another scope it does nothing.
class RecordingScope {
 public:
  explicit RecordingScope(plan::PlanCache& cache);
  void finish();

 private:
  bool active_ = false;
};

}  // namespace detail

/// The result of `compile`. Copies share their plans.
template <class Function>
class Compiled {
 public:
  explicit Compiled(Function function) : function_(std::move(function)) {}

  template <class... Arguments>
  decltype(auto) operator()(Arguments&&... arguments) const {
    using Result = std::invoke_result_t<Function&, Arguments...>;
    detail::RecordingScope scope{*cache_};
    try {
      if constexpr (std::is_void_v<Result>) {
        function_(std::forward<Arguments>(arguments)...);
        scope.finish();
      } else {
        Result result = function_(std::forward<Arguments>(arguments)...);
        scope.finish();
        return result;
      }
    } catch (...) {
      scope.finish();  // What came before the exception happens, as it would without `compile`.
      throw;
    }
  }

  [[nodiscard]] CompileStats stats() const { return detail::stats_of(*cache_); }
  /// The plan that ran last, with a line for each kernel. Empty if none has.
  [[nodiscard]] std::string plan() const { return detail::last_plan_of(*cache_); }

  /// Makes one call, with all of its effects, and times each kernel.
  template <class... Arguments>
  [[nodiscard]] Profile profile(Arguments&&... arguments) const {
    Profile result;
    {
      const detail::ProfilingScope scope{result};
      (*this)(std::forward<Arguments>(arguments)...);
    }
    return result;
  }

 private:
  mutable Function function_;
  std::shared_ptr<plan::PlanCache> cache_ = detail::make_plan_cache();
};

/// Makes `function` fast without changing what it means. It runs on the host at every call, with its ops recorded
/// instead of launched; a recording that has been seen before is then one CUDA graph launch.
/// REEL_EAGER=1 makes this a plain call.
template <class Function>
Compiled<Function> compile(Function function) {
  return Compiled<Function>(std::move(function));
}

}  // namespace reel
