#include "runtime/backend.h"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/context.h"
#include "cuda/cublas.h"
#include "cuda/cudnn/library.h"
#include "cuda/generated/kernel.h"
#include "cuda/graph.h"
#include "cuda/jit.h"
#include "cuda/timing.h"
#include "cuda/tuner.h"
#include "ops/ctc.h"
#include "ops/epilogue.h"
#include "ops/norm.h"
#include "plan/decomposition.h"
#include "runtime/environment.h"

namespace reel::cuda {
namespace {

void* acquire(std::int64_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status != cudaErrorMemoryAllocation) check(status, "cudaMalloc");
  cudaGetLastError();
  return memory;
}

// It waits for the kernels that still use the memory. It can fail only as the process exits.
void release(void* memory) { cudaFree(memory); }

KernelPtr own_kernel(const Instruction& instruction) {
  const GeneratedKernelPtr kernel = generate_kernel(instruction);
  if (kernel == nullptr || kernel->least_architecture() > Context::get().architecture()) return nullptr;
  kernel->load();
  return kernel;
}

/// Outside a plan, an op leaves cuDNN only for a clear gain.
constexpr float kEagerHandicap = 1.05F;

/// The tuner's scratch memory stands in for floating values, but not for indices or lengths, unless the kernels
/// clamp them, as CTC's do.
bool may_race(const Instruction& instruction) {
  const auto is_plain = [](const Access& operand) { return operand.is_number || is_floating(operand.dtype); };
  return (std::ranges::all_of(instruction.inputs(), is_plain) || instruction.op.as<ops::Ctc>() != nullptr) &&
         !uses_only_vendor_kernels();
}

class CudaBackend final : public Backend {
 public:
  std::string name() override { return context_.name(); }
  CachingAllocator& allocator() override { return allocator_; }
  bool tunes() override { return true; }
  VendorDropout* vendor_dropout() override { return &cudnn::vendor_dropout(); }
  VendorRecurrent* vendor_recurrent() override { return cudnn::vendor_recurrent(); }
  bool has_attention_dropout() override { return context_.architecture() >= 80; }

  KernelPtr prepare(const Instruction& instruction, Effort effort) override {
    const auto lock = context_.lock();
    if (ops::matmul_of(instruction.op) != nullptr) return cublas_matmul(instruction, effort);
    KernelPtr vendor = cudnn::kernel_for_layer(instruction, effort);
    if (vendor == nullptr) return own_kernel(instruction);

    if (effort == Effort::quick || !may_race(instruction)) return vendor;
    KernelPtr own = own_kernel(instruction);
    if (own == nullptr && instruction.op.as<ops::BatchNormInference>() != nullptr)
      own = plan::prepare_decomposition(instruction, effort);
    if (own == nullptr) return vendor;
    const float handicap = effort == Effort::planned ? 1 : kEagerHandicap;
    return choose_kernel(instruction, fmt::format("Reel, with handicap {}, against {}", handicap, cudnn::version()),
                         {{"cudnn", [&] { return vendor; }}, {"reel", [&] { return own; }, handicap}}, effort);
  }

  void anticipate(std::span<const Instruction* const> instructions) override {
    std::set<std::string> sources;
    for (const Instruction* instruction : instructions) {
      const GeneratedKernelPtr kernel = generate_kernel(*instruction);
      if (kernel != nullptr && kernel->least_architecture() <= context_.architecture())
        sources.insert(kernel->source());
    }
    compile_together(sources);
  }

  std::unique_lock<std::recursive_mutex> lock_queue() override { return context_.lock(); }
  std::unique_ptr<Graph> capture(std::vector<Task> tasks) override { return capture_graph(tasks); }
  std::vector<double> time(std::span<const Task> tasks) override { return time_tasks(tasks); }
  std::optional<Peaks> peaks(DType dtype) override { return peaks_for(dtype); }

  // The host's memory is pageable, so CUDA has read all of it by the time this returns.
  void upload(void* to, const void* from, std::int64_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, context_.queue()), "cudaMemcpy");
  }

  void download(void* to, const void* from, std::int64_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, context_.queue()), "cudaMemcpy");
    synchronize();
  }

  void poll() override {
    if (context_.has_fault()) synchronize();
  }
  void synchronize() override { context_.synchronize(); }

 private:
  Context& context_ = Context::get();
  CachingAllocator allocator_{Device::cuda, {acquire, release}};
};

}  // namespace

Backend& backend() {
  static auto* const kBackend = new CudaBackend;
  return *kBackend;
}

}  // namespace reel::cuda
