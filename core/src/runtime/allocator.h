#pragma once

#include <reel/core/memory.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <set>

namespace reel {

/// A piece of a segment that was taken from the system.
struct Block {
  std::byte* data = nullptr;
  std::int64_t bytes = 0;
  bool in_use = false;
  bool small = false;
  Block* previous = nullptr;
  Block* next = nullptr;
};

/// Hands out best-fit pieces of large segments, and merges free neighbours. A device runs its work in the order it
/// was queued, so a block can be reused at once, even while the kernels that used it are still in the queue.
class CachingAllocator {
 public:
  static constexpr std::int64_t kAlignment = 256;

  struct Source {
    /// Returns null if there is no room.
    void* (*acquire)(std::int64_t bytes);
    void (*release)(void* segment);
  };

  CachingAllocator(Device device, Source source);

  /// Throws `OutOfMemory` if there is no room even after trimming.
  Block* allocate(std::int64_t bytes);
  void free(Block* block);
  void trim();
  MemoryStats stats();
  void reset_peaks();

 private:
  struct BySize {
    bool operator()(const Block* a, const Block* b) const {
      return a->bytes != b->bytes ? a->bytes < b->bytes : std::less<>()(a->data, b->data);
    }
  };
  using Pool = std::set<Block*, BySize>;

  Pool& pool_of(const Block& block) { return block.small ? small_ : large_; }
  Block* take_cached(std::int64_t bytes);
  Block* new_segment(std::int64_t bytes);
  void split(Block* block, std::int64_t bytes);
  void release_segment(Block* block);
  void release_unused();

  Device device_;
  Source source_;
  bool caches_;
  std::mutex mutex_;
  Pool small_;
  Pool large_;
  MemoryStats stats_;
};

}  // namespace reel
