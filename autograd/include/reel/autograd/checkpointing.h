#pragma once

#include <functional>
#include <utility>

namespace reel {

namespace detail {

/// Marks this thread's ops as one stretch for tapes to recompute. Inside another, it joins that one.
class RecomputedScope {
 public:
  RecomputedScope();
  ~RecomputedScope();
  RecomputedScope(const RecomputedScope&) = delete;
  RecomputedScope& operator=(const RecomputedScope&) = delete;

 private:
  bool is_outermost_;
};

}  // namespace detail

/// Returns `function(arguments...)`, but has the tape keep only what goes into it, and compute the rest again during
/// `backward`. The tape repeats its own record of the ops, so `function` runs once: dropout keeps its masks, running
/// statistics move once, and nothing that it captured has to outlive this call.
template <class Function, class... Arguments>
decltype(auto) checkpoint(Function&& function, Arguments&&... arguments) {
  const detail::RecomputedScope scope;
  return std::invoke(std::forward<Function>(function), std::forward<Arguments>(arguments)...);
}

}  // namespace reel
