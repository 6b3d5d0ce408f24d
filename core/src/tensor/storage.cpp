#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include "runtime/backend.h"

namespace reel {

std::uint64_t next_id() {
  // Threads take ids in batches, so that making a tensor touches no shared cache line.
  constexpr std::uint64_t kBatch = 1 << 16;
  static std::atomic<std::uint64_t> batches = 0;
  static thread_local std::uint64_t last = 0;
  if (last % kBatch == 0) last = batches.fetch_add(1, std::memory_order_relaxed) * kBatch;
  return ++last;
}

void Storage::allocate() {
  if (allocated()) return;
  block_ = backend(device_).allocator().allocate(bytes_);
  data_ = block_->data;
}

void Storage::release() {
  if (block_ == nullptr) return;
  backend(device_).allocator().free(std::exchange(block_, nullptr));
  data_ = nullptr;
}

void Storage::throw_not_computed() {
  fail(
      "tensor: it has no values, because the compiled call that made it failed, or is still recording on another "
      "thread");
}

}  // namespace reel
