#include "runtime/kernel.h"

#include <reel/internal/tensor_impl.h>

#include <mutex>

#include "plan/decomposition.h"
#include "runtime/backend.h"
#include "runtime/lru_cache.h"

namespace reel {
namespace {

/// A cuDNN plan takes about 200 KiB, so shapes that never repeat must not pile up.
constexpr std::size_t kCachedKernels = 2048;
constexpr int kLaunchesBeforeTuning = 8;
constexpr int kLaunchesOfStopgap = 64;

thread_local KernelTrace* innermost_trace = nullptr;
thread_local std::uint64_t stopgaps_noted = 0;

class KernelCache {
 public:
  KernelPtr find(const Instruction& instruction, Effort effort) {
    {
      const std::scoped_lock lock(mutex_);
      Entry& entry = entry_of(instruction, effort);
      // A decomposition asks for its parts with its own effort, and has to hear of a stopgap among them.
      if (entry.is_stopgap && effort != Effort::quick) entry = {};
      const int patience = entry.effort == Effort::quick ? kLaunchesBeforeTuning : kLaunchesOfStopgap;
      if (effort == Effort::quick && (entry.effort == Effort::quick || entry.is_stopgap) &&
          ++entry.launches > patience) {
        effort = Effort::tuned;
      } else if (entry.kernel != nullptr && entry.effort >= effort) {
        return entry.kernel;
      }
    }
    const std::uint64_t stopgaps_before = stopgaps_noted;
    // Without the lock: preparing takes long, and a decomposition comes back here for its parts.
    KernelPtr kernel = backend(instruction.device).prepare(instruction, effort);
    if (kernel == nullptr) kernel = plan::prepare_decomposition(instruction, effort);

    const std::scoped_lock lock(mutex_);
    entry_of(instruction, effort) = {kernel, effort, stopgaps_noted != stopgaps_before};
    return kernel;
  }

  bool has(const Instruction& instruction, Effort effort) {
    const std::scoped_lock lock(mutex_);
    return entry_of(instruction, effort).kernel != nullptr;
  }

 private:
  struct Entry {
    KernelPtr kernel;
    Effort effort = Effort::quick;
    bool is_stopgap = false;
    int launches = 0;
  };

  Entry& entry_of(const Instruction& instruction, Effort effort) {
    key_.clear();
    key_.write_settings(instruction.device);
    key_.write(effort == Effort::planned ? 1 : 0);
    key_.write_op(instruction.op, instruction.input_count, instruction.target_count, 0);
    for (const Access& operand : instruction.operands) {
      key_.write_operand(operand, operand.is_number, 0, operand.misalignment());
    }
    return entries_[key_.words()];
  }

  std::mutex mutex_;
  Key key_;
  LruCache<Entry> entries_{kCachedKernels};
};

KernelCache& kernel_cache() {
  static auto* const kCache = new KernelCache;  // Never destroyed: the libraries under its kernels may go first.
  return *kCache;
}

}  // namespace

void Kernel::launch(Arguments arguments, std::byte* workspace) const {
  if (innermost_trace != nullptr) innermost_trace->names_.push_back(name_);
  run(arguments, workspace);
}

KernelPtr kernel_for(const Instruction& instruction, Effort effort) {
  return kernel_cache().find(instruction, backend(instruction.device).tunes() ? effort : Effort::tuned);
}

void anticipate(std::span<const Instruction> instructions, Effort effort) {
  if (instructions.size() < 2 || !backend(instructions[0].device).tunes()) return;
  std::vector<const Instruction*> unknown;
  for (const Instruction& instruction : instructions) {
    if (!kernel_cache().has(instruction, effort)) unknown.push_back(&instruction);
  }
  if (unknown.size() > 1) backend(instructions[0].device).anticipate(unknown);
}

void note_stopgap_kernel() { ++stopgaps_noted; }

void execute(const Instruction& instruction, Arguments arguments) {
  const KernelPtr kernel = kernel_for(instruction, Effort::quick);
  Storage workspace(instruction.device, kernel->workspace_bytes());
  workspace.allocate();
  const auto lock = backend(instruction.device).lock_queue();
  kernel->launch(arguments, workspace.data());
}

KernelTrace::KernelTrace() : outer_(std::exchange(innermost_trace, this)) {}
KernelTrace::~KernelTrace() { innermost_trace = outer_; }

}  // namespace reel
