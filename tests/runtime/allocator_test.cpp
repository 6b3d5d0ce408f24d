#include "runtime/allocator.h"

#include <cstdlib>
#include <map>
#include <random>

#include "support/testing.h"

namespace reel {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

/// A device with 64 MiB.
std::map<void*, std::int64_t> segments;

void* acquire(std::int64_t bytes) {
  std::int64_t used = bytes;
  for (const auto& [memory, size] : segments) used += size;
  return used > 64 * kMiB ? nullptr : segments.emplace(std::malloc(bytes), bytes).first->first;
}

void release(void* memory) {
  segments.erase(memory);
  std::free(memory);
}

TEST_CASE("live blocks never overlap, and all memory goes back in the end") {
  CachingAllocator allocator(Device::cpu, {acquire, release});
  std::mt19937 random(1);
  std::map<std::byte*, Block*> live;
  for (int round = 0; round < 3000; ++round) {
    if (live.size() > 12 || (!live.empty() && random() % 2 == 0)) {
      const auto victim = std::next(live.begin(), static_cast<int>(random() % live.size()));
      allocator.free(victim->second);
      live.erase(victim);
      continue;
    }
    const auto bytes = static_cast<std::int64_t>(1 + random() % (random() % 2 == 0 ? 5000 : 2 * kMiB));
    Block* block = allocator.allocate(bytes);
    REQUIRE(block->bytes >= bytes);
    const auto [place, is_new] = live.emplace(block->data, block);
    REQUIRE(is_new);
    if (std::next(place) != live.end()) REQUIRE(block->data + block->bytes <= std::next(place)->first);
    if (place != live.begin()) REQUIRE(std::prev(place)->first + std::prev(place)->second->bytes <= block->data);
  }
  for (const auto& [data, block] : live) allocator.free(block);
  allocator.trim();
  CHECK(allocator.stats().allocated == 0);
  CHECK(allocator.stats().reserved == 0);
  CHECK(segments.empty());
}

TEST_CASE("cached memory is given up before an allocation fails") {
  CachingAllocator allocator(Device::cpu, {acquire, release});
  allocator.free(allocator.allocate(40 * kMiB));
  Block* larger = allocator.allocate(60 * kMiB);
  CHECK_THROWS_AS(allocator.allocate(12 * kMiB), OutOfMemory);
  allocator.free(larger);
  allocator.trim();
}

}  // namespace
}  // namespace reel
