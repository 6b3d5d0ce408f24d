#include "runtime/backend.h"

#include <reel/internal/fail.h>

#include <cstdlib>
#include <cstring>

#include "cpu/kernels.h"
#include "ops/generate.h"
#include "ops/map.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "plan/decomposition.h"

namespace reel::cpu {
namespace {

thread_local element::Fault pending_fault{};

void* acquire(std::int64_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, CachingAllocator::kAlignment, bytes) == 0 ? memory : nullptr;
}

/// The CPU replays a plan just as the GPU does, transfers and all, so that CI covers the planner.
class LoopGraph final : public Graph {
 public:
  explicit LoopGraph(std::function<void()> launches) : launches_(std::move(launches)) {}

  void launch(std::span<const Transfer> before, std::span<const Transfer> after) override {
    perform(before);
    launches_();
    perform(after);
  }

 private:
  static void perform(std::span<const Transfer> transfers) {
    for (const auto& [to, from, value] : transfers) {
      std::memcpy(to, from != nullptr ? from : &value, from != nullptr ? value : sizeof(value));
    }
  }

  std::function<void()> launches_;
};

KernelPtr skipped_after_fault(KernelPtr kernel) {
  const Kernel& inner = *kernel;
  return make_kernel(inner.name(), inner.workspace_bytes(),
                     [kernel = std::move(kernel)](Arguments arguments, std::byte* workspace) {
                       if (pending_fault.message == 0) kernel->launch(arguments, workspace);
                     });
}

class CpuBackend final : public Backend {
 public:
  std::string name() override { return "CPU"; }
  CachingAllocator& allocator() override { return allocator_; }
  bool tunes() override { return false; }

  KernelPtr prepare(const Instruction& instruction, Effort effort) override {
    const Op& op = instruction.op;
    if (op.as<ops::Map>() != nullptr) return map_kernel(instruction);
    if (op.as<ops::Reduce>() != nullptr) return reduce_kernel(instruction);
    if (op.as<ops::Matmul>() != nullptr) return matmul_kernel(instruction);
    if (op.as<ops::Generate>() != nullptr) return generate_kernel(instruction);
    if (const auto* rows = op.as<ops::ForEach>(); rows != nullptr && rows->updates_state) {
      return skipped_after_fault(plan::prepare_decomposition(instruction, effort));
    }
    for (const auto make : {indexing_kernel, nonzero_kernel, scan_kernel, sort_kernel, sampling_kernel, ctc_kernel,
                            pool_kernel, patch_kernel}) {
      if (KernelPtr kernel = make(instruction)) return kernel;
    }
    return nullptr;
  }

  std::unique_ptr<Graph> capture(std::function<void()> launches) override {
    return std::make_unique<LoopGraph>(std::move(launches));
  }

  void upload(void* to, const void* from, std::int64_t bytes) override { std::memcpy(to, from, bytes); }
  void download(void* to, const void* from, std::int64_t bytes) override { std::memcpy(to, from, bytes); }

  void poll() override {
    if (pending_fault.message != 0) throw Error(describe(std::exchange(pending_fault, {})));
  }
  void synchronize() override { poll(); }

 private:
  CachingAllocator allocator_{Device::cpu, {acquire, std::free}};
};

}  // namespace

void note_fault(const element::Fault& fault) {
  if (pending_fault.message == 0) pending_fault = fault;
}

Backend& backend() {
  static auto* const kBackend = new CpuBackend;
  return *kBackend;
}

}  // namespace reel::cpu
