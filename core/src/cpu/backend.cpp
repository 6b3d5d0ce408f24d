#include "runtime/backend.h"

#include <reel/internal/fail.h>

#include <chrono>
#include <cstdlib>
#include <cstring>

#include "cpu/graph.h"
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

  std::unique_ptr<Graph> capture(std::vector<Task> tasks) override { return loop_graph(std::move(tasks)); }

  std::vector<double> time(std::span<const Task> tasks) override {
    std::vector<double> seconds;
    for (const Task& task : tasks) {
      const auto start = std::chrono::steady_clock::now();
      task.launch();
      seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return seconds;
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
