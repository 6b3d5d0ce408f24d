#include "plan/arena.h"

#include <random>

#include "support/testing.h"

namespace reel::plan {
namespace {

TEST_CASE("buffers that are needed together never share arena bytes") {
  std::mt19937 random(2);
  for (int round = 0; round < 50; ++round) {
    std::vector<Lifetime> lives(1 + random() % 60);
    for (Lifetime& life : lives) {
      const std::size_t first = random() % 40;
      life = {static_cast<std::int64_t>(random() % 5000), first, first + random() % 10};
    }
    const ArenaLayout layout = lay_out_arena(lives);
    for (std::size_t i = 0; i < lives.size(); ++i) {
      REQUIRE(layout.offsets[i] + lives[i].bytes <= layout.bytes);
      for (std::size_t j = 0; j < i; ++j) {
        const bool together = lives[i].first <= lives[j].last && lives[j].first <= lives[i].last;
        const bool share = std::max(layout.offsets[i], layout.offsets[j]) <
                           std::min(layout.offsets[i] + lives[i].bytes, layout.offsets[j] + lives[j].bytes);
        REQUIRE(!(together && share));
      }
    }
  }
}

TEST_CASE("a chain of ops needs room for two buffers") {
  std::vector<Lifetime> lives;
  lives.reserve(20000);
  for (std::size_t op = 0; op < 20000; ++op) lives.push_back({1024, op, op + 1});
  CHECK(lay_out_arena(lives).bytes == 2048);
}

}  // namespace
}  // namespace reel::plan
