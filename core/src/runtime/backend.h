#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "runtime/allocator.h"
#include "runtime/kernel.h"

namespace reel {

/// Something that differs between the launches of one graph: a copy of `value` bytes, a multiple of `kVectorBytes`,
/// or, if `from` is null, the store of the number `value`.
struct Transfer {
  void* to;
  const void* from;
  std::int64_t value;

  friend bool operator==(const Transfer&, const Transfer&) = default;
};

/// One of the launches of a graph.
struct Task {
  std::string name;
  std::function<void()> launch;
  /// The earlier tasks that it waits for.
  std::vector<std::size_t> after;
  /// Whether the tasks that follow may start before it ends.
  bool runs_aside = false;
};

/// The most that a device can move, and compute in its matrix units.
struct Peaks {
  double bytes_per_second;
  double flops;
};

/// A fixed set of launches on fixed addresses.
class Graph {
 public:
  virtual ~Graph() = default;
  /// The transfers travel with this launch, so the next one may be queued while it is in flight.
  virtual void launch(std::span<const Transfer> before, std::span<const Transfer> after) = 0;
};

/// Dropout whose masks live in a library's own format.
class VendorDropout {
 public:
  /// The size of the mask for `x`, or nothing if the library cannot take `x`.
  virtual std::optional<std::int64_t> reserve_bytes(const TensorSpec& x) = 0;
  virtual Tensor new_state(std::uint64_t seed) = 0;

 protected:
  ~VendorDropout() = default;
};

class VendorRecurrent;

/// A device: its memory, its one queue of work, and its kernels.
class Backend {
 public:
  virtual std::string name() = 0;
  virtual CachingAllocator& allocator() = 0;

  /// Null if the back end has no kernel for this instruction, which is then decomposed.
  virtual KernelPtr prepare(const Instruction& instruction, Effort effort) = 0;
  /// Says that these are about to be prepared, so that what takes long may be done for all at once.
  virtual void anticipate(std::span<const Instruction* const> /*instructions*/) {}
  /// Whether `Effort` makes any difference.
  virtual bool tunes() = 0;
  virtual VendorDropout* vendor_dropout() { return nullptr; }
  virtual VendorRecurrent* vendor_recurrent() { return nullptr; }
  /// Whether it has kernels for 16-bit attention with dropout, forward and backward.
  virtual bool has_attention_dropout() { return false; }

  /// To be held while launching kernels.
  virtual std::unique_lock<std::recursive_mutex> lock_queue() { return {}; }
  /// The tasks may be kept, and run at any later launch.
  virtual std::unique_ptr<Graph> capture(std::vector<Task> tasks) = 0;
  /// Runs the tasks one at a time, and returns the seconds that each took.
  virtual std::vector<double> time(std::span<const Task> tasks) = 0;
  virtual std::optional<Peaks> peaks(DType /*dtype*/) { return std::nullopt; }

  /// Both return when the host memory is no longer needed.
  virtual void upload(void* to, const void* from, std::int64_t bytes) = 0;
  virtual void download(void* to, const void* from, std::int64_t bytes) = 0;

  /// A kernel that meets a bad index notes a fault and carries on, and updates of state are skipped from then on.
  /// These throw the fault and clear it; only `synchronize` waits for the queue.
  virtual void poll() = 0;
  virtual void synchronize() = 0;

 protected:
  ~Backend() = default;  // Back ends outlive static tensors by never being destroyed.
};

/// Starts the back end on first use, and throws if the device cannot be used.
Backend& backend(Device device);

std::string describe(const element::Fault& fault);

namespace cpu {
Backend& backend();
}

namespace cuda {
/// Whether there is an NVIDIA GPU. Throws if there is one that cannot be used.
bool is_present();
Backend& backend();
}  // namespace cuda

}  // namespace reel
