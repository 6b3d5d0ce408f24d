#include <algorithm>

#include "ops/recurrent/vendor.h"
#include "plan/passes/dataflow.h"
#include "plan/passes/passes.h"

namespace reel::plan {
namespace {

bool holds_little(const Program& program, std::size_t index) {
  constexpr std::int64_t kLittleBytes = 10 << 20;
  std::int64_t bytes = 0;
  for (const Access& operand : program.instructions[index].operands)
    bytes += program.is_temporary(operand) ? distinct_bytes(operand) : 0;
  return bytes <= kLittleBytes;
}

}  // namespace

// From the end, since an instruction goes aside only if it then has something on the main line to run beside.
void overlap(Program& program) {
  // Counted on the main line. An instruction's operands keep their memory for as long as it may run.
  constexpr std::size_t kShortOverlap = 3;
  constexpr std::size_t kLongOverlap = 8;
  // Each task waits for all that have ended since the last one on the main line, so those must stay few.
  constexpr std::size_t kMaxStreak = 8;

  const Dataflow flow(program);
  const std::size_t count = program.instructions.size();
  program.overlaps.assign(count, {});
  std::vector<std::size_t> deadlines(count);
  std::vector<std::size_t> main_line{count};
  for (std::size_t index = count; index-- > 0;) {
    std::size_t deadline = count;
    for (const std::size_t later : flow.needed_by(index)) deadline = std::min(deadline, deadlines[later]);
    const Op& op = program.instructions[index].op;
    // A library runs recurrent networks on streams of its own.
    const bool must_stay = op.as<ops::Recurrent>() != nullptr || op.as<ops::RecurrentBackward>() != nullptr;
    if (must_stay || deadline <= main_line.back() || main_line.back() - index > kMaxStreak) {
      main_line.push_back(deadlines[index] = index);
      continue;
    }
    const std::size_t most = holds_little(program, index) ? kLongOverlap : kShortOverlap;
    deadlines[index] = std::min(deadline, main_line[main_line.size() - 1 - std::min(most, main_line.size() - 1)]);
    program.overlaps[index] = {deadlines[index] - index - 1, flow.needs(index)};
  }
}

}  // namespace reel::plan
