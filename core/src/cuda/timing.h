#pragma once

#include <vector>

#include "cuda/context.h"
#include "runtime/backend.h"

namespace reel::cuda {

/// A point in the GPU's work, and the time at which it got there.
class Event {
 public:
  Event();
  /// In a capture, it becomes a part of the graph. Needs the context's lock.
  void record() const;
  [[nodiscard]] bool has_happened() const;
  /// Waits for this event.
  [[nodiscard]] float milliseconds_since(const Event& start) const;

 private:
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

/// See `Backend::time`.
std::vector<double> time_tasks(std::span<const Task> tasks);

/// Of graphs that do the same, times each on the first real launches, without waiting for them, and keeps the fastest.
std::unique_ptr<Graph> fastest_of(std::vector<std::unique_ptr<Graph>> graphs);

/// From the GPU's clocks and sizes. Nothing for an architecture whose rates are not known.
std::optional<Peaks> peaks_for(DType dtype);

}  // namespace reel::cuda
