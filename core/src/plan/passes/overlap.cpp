#include <algorithm>

#include "ops/recurrent/vendor.h"
#include "plan/passes/dataflow.h"
#include "plan/passes/passes.h"
#include "runtime/environment.h"

namespace reel::plan {

void overlap(Program& program) {
  // An instruction's operands keep their memory for as long as it may run.
  const std::size_t kMaxOverlap = knob("X_LIMIT", 3);
  const std::size_t kLeastSlack = knob("X_SLACK", 2);
  const Dataflow flow(program);
  const std::size_t count = program.instructions.size();
  program.overlaps.assign(count, 0);
  constexpr std::size_t kMaxStreak = 4;
  std::size_t streak = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const Op& op = program.instructions[index].op;
    // A library runs recurrent networks on streams of its own.
    if (op.as<ops::Recurrent>() != nullptr || op.as<ops::RecurrentBackward>() != nullptr) continue;
    const std::size_t slack = (flow.needed_by(index).empty() ? count : flow.needed_by(index)[0]) - index - 1;
    // Each task waits for all that have ended since the last that was not aside, so those must stay few.
    streak = slack >= kLeastSlack && streak < kMaxStreak ? streak + 1 : 0;
    if (streak > 0) program.overlaps[index] = std::min(slack, kMaxOverlap);
  }
}

}  // namespace reel::plan
