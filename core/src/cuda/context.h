#pragma once

#include <cuda_runtime_api.h>
#include <reel/core/error.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/element.h"

namespace reel::cuda {

/// Throws, naming `call`, unless `status` is success.
void check(cudaError_t status, const char* call);

/// A library refused a request that it cannot serve.
class Unsupported : public Error {
 public:
  using Error::Error;
};

/// The factors that make a library overwrite its output: doubles for f64 tensors, and floats for all others.
struct Blend {
  static constexpr double kDoubles[] = {0, 1};
  static constexpr float kFloats[] = {0, 1};
  const void* zero = &kFloats[0];
  const void* one = &kFloats[1];

  explicit Blend(bool is_f64) {
    if (!is_f64) return;
    zero = &kDoubles[0];
    one = &kDoubles[1];
  }
};

template <auto kDestroy>
struct Destroy {
  template <class T>
  void operator()(T* handle) const {
    kDestroy(handle);
  }
};

/// A library's handle or descriptor, which `kDestroy` frees.
template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<kDestroy>>;

using OwnedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;
using OwnedGraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// The GPU and its one queue. All threads share the queue, so tensors pass between them without events, and the
/// allocator needs none either.
class Context {
 public:
  static Context& get();

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The compute capability, as in 90.
  [[nodiscard]] int architecture() const { return architecture_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

  /// Guards launches and the libraries' handles.
  std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }
  /// Where launches go: the queue, or a graph that is being captured. Needs the lock.
  [[nodiscard]] cudaStream_t stream() const { return capturing_ ? capture_stream_ : queue_; }
  [[nodiscard]] cudaStream_t queue() const { return queue_; }
  [[nodiscard]] bool is_capturing() const { return capturing_; }

  /// The graph of what `launches` launches, none of which runs.
  OwnedGraph capture(const std::function<void()>& launches);

  /// In device memory. Kernels report bad indices here, and updates of state check it.
  [[nodiscard]] element::FaultSlot* fault_slot() const { return fault_slot_; }
  [[nodiscard]] bool has_fault() const { return *fault_raised_ != 0; }
  /// Waits for the queue, and throws and clears any fault.
  void synchronize();

 private:
  Context();

  std::string name_;
  int architecture_ = 0;
  int multiprocessors_ = 0;
  std::recursive_mutex mutex_;
  cudaStream_t queue_ = nullptr;
  cudaStream_t capture_stream_ = nullptr;
  bool capturing_ = false;
  element::FaultSlot* fault_slot_ = nullptr;
  /// In host memory that the GPU can write, so that asking costs no call.
  volatile int* fault_raised_ = nullptr;
};

OwnedGraphExec instantiate(const OwnedGraph& graph);

}  // namespace reel::cuda
