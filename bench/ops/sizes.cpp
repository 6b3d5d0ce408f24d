#include "sizes.h"

namespace reel::bench {
namespace {

using testing::Family;
using Extents = std::array<std::int64_t, 8>;  // N, C, K, H, W, R, D, L
using Sizes = std::array<Extents, kSizeNames.size()>;

constexpr Sizes kUsual{{{8, 8, 16, 16, 16, 64, 128, 4096},
                        {64, 64, 64, 56, 56, 4096, 4096, 1 << 24},
                        {61, 67, 63, 55, 57, 4099, 4093, 16'000'057}}};
constexpr Sizes kProducts{{{8, 8, 16, 16, 16, 64, 128, 4096},
                           {8, 8, 1024, 56, 56, 2048, 2048, 1 << 24},
                           {7, 9, 1021, 55, 57, 2051, 2045, 16'000'057}}};
/// The batch, the heads, their width, the queries and the keys.
constexpr Sizes kAttention{{{2, 4, 32, 64, 64}, {16, 12, 64, 1024, 1024}, {15, 11, 60, 1001, 1013}}};
/// The batch, the inputs, the hidden units, nothing, and the steps.
constexpr Sizes kRecurrent{{{8, 32, 32, 8, 8}, {128, 1024, 1024, 8, 64}, {21, 301, 651, 7, 35}}};

const Sizes& sizes_of(Family family) {
  switch (family) {
    case Family::matmul:
    case Family::einsum: return kProducts;
    case Family::attention: return kAttention;
    case Family::recurrent: return kRecurrent;
    default: return kUsual;
  }
}

}  // namespace

testing::Input at_size(testing::Input input, Family family, Size size) {
  const Extents& extents = sizes_of(family)[static_cast<std::size_t>(size)];
  const auto resolved = [&](std::int64_t extent) { return extent < 0 ? extents[extent - testing::N] : extent; };
  for (std::int64_t& extent : input.shape) extent = resolved(extent);
  input.limit = resolved(input.limit);
  return input;
}

bool is_image(const testing::Input& input, Family family) {
  if (input.shape.size() == 3 && family == Family::conv) return true;
  if (input.shape.size() != 4 && input.shape.size() != 5) return false;
  if (family == Family::conv || family == Family::pool) return true;
  const bool has_channels = input.shape[1] == testing::C || input.shape[1] == testing::K;
  return has_channels && (family == Family::norm || family == Family::spatial);
}

}  // namespace reel::bench
