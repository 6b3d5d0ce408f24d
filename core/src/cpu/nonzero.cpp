#include "ops/nonzero.h"

#include <reel/internal/layout.h>

#include "cpu/kernels.h"
#include "cpu/parallel.h"

namespace reel::cpu {
namespace {

/// Calls `body(tile, start, end)` for each tile of a mask of `count` elements.
template <class Body>
void for_each_tile(std::int64_t count, const Body& body) {
  parallel_for(ceil_div(count, ops::kMaskTile), count, [&](std::int64_t tile, std::int64_t end) {
    for (; tile < end; ++tile) body(tile, tile * ops::kMaskTile, std::min((tile + 1) * ops::kMaskTile, count));
  });
}

void count_true(const Shape& shape, Arguments arguments) {
  const auto* mask = static_cast<const std::uint8_t*>(arguments[0].data);
  for_each_tile(numel(shape), [&](std::int64_t tile, std::int64_t start, std::int64_t end) {
    static_cast<std::int64_t*>(arguments[1].data)[tile] = end - start - std::count(mask + start, mask + end, 0);
  });
}

void locate_true(const Shape& shape, Arguments arguments) {
  const auto* mask = static_cast<const std::uint8_t*>(arguments[0].data);
  const auto* ends = static_cast<const std::int64_t*>(arguments[1].data);
  for_each_tile(numel(shape), [&](std::int64_t tile, std::int64_t start, std::int64_t end) {
    auto* row = static_cast<std::int64_t*>(arguments[2].data) + (tile == 0 ? 0 : ends[tile - 1]) * shape.size();
    for (std::int64_t position = start; position < end; ++position) {
      if (mask[position] == 0) continue;
      row[0] = position;
      for (std::size_t dim = shape.size() - 1; dim > 0; row[0] /= shape[dim--]) row[dim] = row[0] % shape[dim];
      row += shape.size();
    }
  });
}

}  // namespace

KernelPtr nonzero_kernel(const Instruction& instruction) {
  const bool counts = instruction.op.as<ops::CountTrue>() != nullptr;
  if (!counts && instruction.op.as<ops::LocateTrue>() == nullptr) return nullptr;
  return make_kernel(instruction.op.name(), 0,
                     [counts, shape = instruction.operands[0].shape](Arguments arguments, std::byte* /*workspace*/) {
                       (counts ? count_true : locate_true)(shape, arguments);
                     });
}

}  // namespace reel::cpu
