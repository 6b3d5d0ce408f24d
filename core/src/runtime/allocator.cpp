#include "runtime/allocator.h"

#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

#include "runtime/environment.h"

namespace reel {
namespace {

constexpr std::int64_t kMiB = 1 << 20;
// Small tensors have segments of their own, so that one that lives long does not pin a large segment.
constexpr std::int64_t kSmallLimit = kMiB;
constexpr std::int64_t kSmallSegment = 2 * kMiB;
constexpr std::int64_t kMediumLimit = 10 * kMiB;
constexpr std::int64_t kMediumSegment = 20 * kMiB;
constexpr std::int64_t kIdleAllowance = 256 * kMiB;

#ifdef __SANITIZE_ADDRESS__
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

double mib(std::int64_t bytes) { return static_cast<double>(bytes) / kMiB; }

void absorb_next(Block* block) {
  const Block* next = block->next;
  block->bytes += next->bytes;
  block->next = next->next;
  if (block->next != nullptr) block->next->previous = block;
  delete next;
}

}  // namespace

// A memory checker only sees the bounds of what the system allocated, so each tensor then gets its own allocation.
CachingAllocator::CachingAllocator(Device device, Source source)
    : device_(device), source_(source), caches_(!kSanitized && !environment_flag("REEL_NO_MEMORY_CACHE")) {}

Block* CachingAllocator::allocate(std::int64_t bytes) {
  bytes = round_up(bytes, caches_ ? kAlignment : 16);
  const std::scoped_lock lock(mutex_);
  Block* block = take_cached(bytes);
  if (block == nullptr) block = new_segment(bytes);
  split(block, bytes);
  block->in_use = true;
  stats_.allocated += block->bytes;
  stats_.peak_allocated = std::max(stats_.peak_allocated, stats_.allocated);
  return block;
}

void CachingAllocator::free(Block* block) {
  const std::scoped_lock lock(mutex_);
  stats_.allocated -= block->bytes;
  if (!caches_) {
    release_segment(block);
    return;
  }
  Pool& pool = pool_of(*block);
  block->in_use = false;
  if (block->next != nullptr && !block->next->in_use) {
    pool.erase(block->next);
    absorb_next(block);
  }
  if (block->previous != nullptr && !block->previous->in_use) {
    block = block->previous;
    pool.erase(block);
    absorb_next(block);
  }
  pool.insert(block);
}

void CachingAllocator::trim() {
  const std::scoped_lock lock(mutex_);
  release_unused();
}

MemoryStats CachingAllocator::stats() {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

void CachingAllocator::reset_peaks() {
  const std::scoped_lock lock(mutex_);
  stats_.peak_allocated = stats_.allocated;
  stats_.peak_reserved = stats_.reserved;
}

Block* CachingAllocator::take_cached(std::int64_t bytes) {
  Block wanted{.bytes = bytes, .small = bytes <= kSmallLimit};
  Pool& pool = pool_of(wanted);
  const auto fit = pool.lower_bound(&wanted);
  return fit == pool.end() ? nullptr : pool.extract(fit).value();
}

Block* CachingAllocator::new_segment(std::int64_t bytes) {
  // Sizes that keep growing would otherwise leave a trail of segments that are all too small.
  if (stats_.reserved > 2 * stats_.peak_allocated + kIdleAllowance) release_unused();

  const bool small = bytes <= kSmallLimit;
  std::int64_t size = bytes;
  if (caches_) size = bytes < kMediumLimit ? kMediumSegment : round_up(bytes, kSmallSegment);
  if (caches_ && small) size = kSmallSegment;

  void* data = source_.acquire(size);
  if (data == nullptr) {
    release_unused();
    data = source_.acquire(size);
  }
  if (data == nullptr) {
    throw OutOfMemory(fmt::format("allocate: {} is out of memory: asked for {:.1f} MiB, with {:.1f} MiB in use",
                                  device_, mib(bytes), mib(stats_.allocated)));
  }
  stats_.reserved += size;
  stats_.peak_reserved = std::max(stats_.peak_reserved, stats_.reserved);
  return new Block{.data = static_cast<std::byte*>(data), .bytes = size, .small = small};
}

void CachingAllocator::split(Block* block, std::int64_t bytes) {
  if (block->bytes == bytes) return;
  auto* rest = new Block{block->data + bytes, block->bytes - bytes, false, block->small, block, block->next};
  if (rest->next != nullptr) rest->next->previous = rest;
  block->next = rest;
  block->bytes = bytes;
  pool_of(*rest).insert(rest);
}

void CachingAllocator::release_segment(Block* block) {
  source_.release(block->data);
  stats_.reserved -= block->bytes;
  delete block;
}

void CachingAllocator::release_unused() {
  for (Pool* pool : {&small_, &large_}) {
    for (auto entry = pool->begin(); entry != pool->end();) {
      Block* block = *entry;
      if (block->previous == nullptr && block->next == nullptr) {
        entry = pool->erase(entry);
        release_segment(block);
      } else {
        ++entry;
      }
    }
  }
}

}  // namespace reel
