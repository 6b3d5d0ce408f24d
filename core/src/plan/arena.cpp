#include "plan/arena.h"

#include <reel/internal/layout.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/allocator.h"

namespace reel::plan {
namespace {

/// The placed items, found by the time they span: a segment tree, so that a long program with short lifetimes is
/// laid out in near-linear time.
class Timeline {
 public:
  explicit Timeline(std::size_t length) : leaves_(std::bit_ceil(length)), covering_(2 * leaves_), starting_(leaves_) {}

  void add(std::size_t item, const Lifetime& life) {
    starting_[life.first].push_back(item);
    for (std::size_t low = life.first + leaves_, high = life.last + leaves_ + 1; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) covering_[low++].push_back(item);
      if (high % 2 == 1) covering_[--high].push_back(item);
    }
  }

  /// Those alive when `life` starts, and those that start during it.
  [[nodiscard]] std::vector<std::size_t> overlapping(const Lifetime& life) const {
    std::vector<std::size_t> items;
    const auto take = [&](const std::vector<std::size_t>& more) {
      items.insert(items.end(), more.begin(), more.end());
    };
    for (std::size_t node = life.first + leaves_; node > 0; node /= 2) take(covering_[node]);
    for (std::size_t time = life.first + 1; time <= life.last; ++time) take(starting_[time]);
    return items;
  }

 private:
  std::size_t leaves_;
  std::vector<std::vector<std::size_t>> covering_;
  std::vector<std::vector<std::size_t>> starting_;
};

}  // namespace

// Largest first, each at the lowest offset that is free for its whole lifetime.
ArenaLayout lay_out_arena(std::span<const Lifetime> lifetimes) {
  ArenaLayout layout{.offsets = std::vector<std::int64_t>(lifetimes.size())};
  if (lifetimes.empty()) return layout;
  const auto bytes_of = [&](std::size_t item) { return round_up(lifetimes[item].bytes, CachingAllocator::kAlignment); };

  std::vector<std::size_t> order(lifetimes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t item) { return std::pair(-bytes_of(item), item); });

  Timeline placed(std::ranges::max(lifetimes, {}, &Lifetime::last).last + 1);
  for (const std::size_t item : order) {
    if (bytes_of(item) == 0) break;
    std::vector<std::size_t> neighbours = placed.overlapping(lifetimes[item]);
    std::ranges::sort(neighbours, {}, [&](std::size_t other) { return layout.offsets[other]; });
    std::int64_t offset = 0;
    for (const std::size_t other : neighbours) {
      if (offset + bytes_of(item) <= layout.offsets[other]) break;
      offset = std::max(offset, layout.offsets[other] + bytes_of(other));
    }
    layout.offsets[item] = offset;
    layout.bytes = std::max(layout.bytes, offset + bytes_of(item));
    placed.add(item, lifetimes[item]);
  }
  return layout;
}

}  // namespace reel::plan
