#pragma once

#include "plan/recording.h"

namespace reel::plan {

class PlanCache;

/// Collects a thread's ops in a recording, in place of running them.
class Recorder {
 public:
  /// The recorder that this thread's ops go to, or null if they run at once.
  static Recorder* active();
  /// Returns the one that was active.
  static Recorder* activate(Recorder* recorder);

  /// Where pending ops are sent when they have to run. A decomposition's recorder has none, and is never run.
  void set_cache(PlanCache* cache) { cache_ = cache; }
  /// Whether it collects a decomposition, whose tensors are stand-ins.
  [[nodiscard]] bool is_for_decomposition() const { return cache_ == nullptr; }

  void adopt(const std::shared_ptr<Storage>& storage);
  void append(const Op& op, Device device, Inputs inputs, Inputs targets, Inputs results);
  void run_pending();

  Recording& recording() { return recording_; }

 private:
  void switch_to(Device device);

  PlanCache* cache_ = nullptr;
  Recording recording_;
};

/// Makes `recorder` the active one until the scope ends. With null, ops run at once, ahead of any that are pending.
class UseRecorder {
 public:
  explicit UseRecorder(Recorder* recorder) : previous_(Recorder::activate(recorder)) {}
  ~UseRecorder() { Recorder::activate(previous_); }
  UseRecorder(const UseRecorder&) = delete;
  UseRecorder& operator=(const UseRecorder&) = delete;

 private:
  Recorder* previous_;
};

/// Runs what this thread has recorded so far, if anything.
void run_pending();
/// Whether ops that this thread has recorded but not run use `storage`.
bool is_pending(const Storage& storage);

}  // namespace reel::plan
