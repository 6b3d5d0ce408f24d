#include <algorithm>
#include <ranges>

#include "plan/passes/dataflow.h"
#include "plan/passes/passes.h"

namespace reel::plan {

void drop_dead_work(Program& program) {
  std::vector<bool> is_read(program.buffers.size());
  const auto matters = [&](const Access& output) { return !program.is_temporary(output) || is_read[output.slot]; };
  std::vector<Instruction> live;
  for (Instruction& instruction : std::views::reverse(program.instructions)) {
    if (is_pure(instruction) && std::ranges::none_of(instruction.outputs(), matters)) continue;
    for (const Access& operand : operands_read(instruction)) {
      if (!operand.is_number) is_read[operand.slot] = true;
    }
    live.push_back(std::move(instruction));
  }
  std::ranges::reverse(live);
  program.instructions = std::move(live);
}

}  // namespace reel::plan
