#include "cuda/context.h"

#include <reel/internal/fail.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/backend.h"

namespace reel::cuda {
namespace {

/// A program that ends without reading a value would otherwise never hear of its bad index.
void report_fault_at_exit() {
  try {
    Context::get().synchronize();
  } catch (const Error& error) {
    std::fprintf(stderr, "reel: the GPU met an error that the program never saw: %s\n", error.what());
  }
}

}  // namespace

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Libraries would take it for their own.
  const std::string message = fmt::format("{}: {}", call, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw Error(message);
}

Context& Context::get() {
  static auto* const kContext = new Context;
  return *kContext;
}

Context::Context() {
  if (!is_present()) fail("cuda: this machine has no NVIDIA GPU, or CUDA_VISIBLE_DEVICES hides it");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "cudaGetDeviceProperties");
  name_ = properties.name;
  architecture_ = 10 * properties.major + properties.minor;
  multiprocessors_ = properties.multiProcessorCount;

  if (const cudaError_t status = cudaSetDevice(0); status != cudaSuccess) {
    fail("cuda: {} cannot be used: {}. Set REEL_DEVICE=cpu to run without it", name_, cudaGetErrorString(status));
  }
  check(cudaStreamCreateWithFlags(&queue_, cudaStreamNonBlocking), "cudaStreamCreate");
  check(cudaStreamCreateWithFlags(&capture_stream_, cudaStreamNonBlocking), "cudaStreamCreate");

  void* memory = nullptr;
  check(cudaHostAlloc(&memory, sizeof(int), cudaHostAllocMapped), "cudaHostAlloc");
  fault_raised_ = static_cast<int*>(memory);
  *fault_raised_ = 0;
  const element::FaultSlot slot{{}, fault_raised_};
  check(cudaMalloc(&memory, sizeof(slot)), "cudaMalloc");
  fault_slot_ = static_cast<element::FaultSlot*>(memory);
  check(cudaMemcpyAsync(fault_slot_, &slot, sizeof(slot), cudaMemcpyHostToDevice, queue_), "cudaMemcpy");
  std::atexit(report_fault_at_exit);
}

OwnedGraph Context::capture(const std::function<void()>& launches) {
  const auto held = lock();
  // Relaxed, as libraries may load code or allocate the first time that one of their kernels is launched.
  check(cudaStreamBeginCapture(capture_stream_, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  capturing_ = true;
  std::exception_ptr failure;
  try {
    launches();
  } catch (...) {
    failure = std::current_exception();
  }
  capturing_ = false;
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(capture_stream_, &captured);
  OwnedGraph graph(captured);
  if (failure) {
    cudaGetLastError();
    std::rethrow_exception(failure);
  }
  check(status, "cudaStreamEndCapture");
  return graph;
}

void Context::synchronize() {
  check(cudaStreamSynchronize(queue_), "cudaStreamSynchronize");
  if (!has_fault()) return;

  const auto held = lock();
  element::Fault fault{};
  check(cudaMemcpyAsync(&fault, fault_slot_, sizeof(fault), cudaMemcpyDeviceToHost, queue_), "cudaMemcpy");
  check(cudaMemsetAsync(fault_slot_, 0, sizeof(fault), queue_), "cudaMemset");
  check(cudaStreamSynchronize(queue_), "cudaStreamSynchronize");
  *fault_raised_ = 0;
  if (fault.message == 0) return;  // Another thread has thrown it.
  fail("{} (the GPU met this in work queued earlier, and has skipped every update of weights since)", describe(fault));
}

OwnedGraphExec instantiate(const OwnedGraph& graph) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph.get(), 0), "cudaGraphInstantiate");
  return OwnedGraphExec(executable);
}

}  // namespace reel::cuda
