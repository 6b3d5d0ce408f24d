#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace reel::plan {

/// Memory that is needed from one instruction to another, both included.
struct Lifetime {
  std::int64_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

struct ArenaLayout {
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

/// Places all of `lifetimes` in one block, sharing bytes between those that are never needed together.
ArenaLayout lay_out_arena(std::span<const Lifetime> lifetimes);

}  // namespace reel::plan
