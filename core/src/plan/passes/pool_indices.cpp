#include <bitset>

#include "ops/pooling.h"
#include "plan/passes/dataflow.h"
#include "plan/passes/passes.h"

namespace reel::plan {
namespace {

/// Whether the lowest byte of a pixel's number tells apart the pixels of any one window.
bool fits_in_a_byte(const Window& window, const Shape& images) {
  constexpr std::int64_t kValues = 256;
  std::vector<std::int64_t> offsets{0};
  for (std::size_t axis = 0; axis < window.rank; ++axis) {
    const Window::Axis& along = window.axes[axis];
    if (std::ssize(offsets) * along.kernel > kValues) return false;
    for (const std::int64_t outer : std::exchange(offsets, {})) {
      for (std::int64_t tap = 0; tap < along.kernel; ++tap)
        offsets.push_back((outer * images[2 + axis] + tap * along.dilation) % kValues);
    }
  }
  std::bitset<kValues> seen;
  for (const std::int64_t offset : offsets) seen.set(offset);
  return seen.count() == offsets.size();
}

}  // namespace

void save_pool_indices(Program& program) {
  using Mode = ops::Pooling::Mode;
  const Dataflow flow(program);
  for (Instruction& backward : program.instructions) {
    const auto* op = backward.op.as<ops::PoolBackward>();
    if (op == nullptr || op->pooling.mode != Mode::max || op->pooling.adaptive != 0) continue;
    const std::size_t writer = flow.sole_writer(backward.operands[2]);
    if (writer == Dataflow::kNone) continue;
    Instruction& forward = program.instructions[writer];
    const Access& x = backward.operands[1];
    const auto* pool = forward.op.as<ops::Pool>();
    if (pool == nullptr || !same_elements(forward.operands[0], x) || !fits_in_a_byte(op->pooling.window, x.shape))
      continue;

    if (pool->pooling.mode == Mode::max) {
      TensorSpec indices = forward.operands[1];
      indices.dtype = DType::u8;
      ops::Pool saving = *pool;
      saving.pooling.mode = Mode::max_with_indices;
      forward.op = saving;
      forward.operands.push_back(program.add_temporary(indices));
    }
    backward.op = ops::PoolBackward{forward.op.as<ops::Pool>()->pooling, op->image};
    backward.operands = {backward.operands[0], forward.operands[2], backward.operands[3]};
    backward.input_count = 2;
  }
}

}  // namespace reel::plan
