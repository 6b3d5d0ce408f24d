#include <algorithm>
#include <ranges>

#include "plan/fusion/grouping.h"
#include "plan/passes/passes.h"

namespace reel::plan {
namespace {

/// A fused kernel loads a column's values, or merges its sums, once for many rows, which pays even for a single
/// formula.
bool gains_alone(const Group& group) {
  constexpr std::int64_t kManyRows = 256;
  const Member& only = group.members[0];
  // The instruction that it came from knows nothing of masks.
  if (std::ranges::any_of(only.inputs, &Member::Use::is_bit_mask) || only.outputs[0].is_bit_mask) return true;
  const std::optional<Shape> shape = group.shape();
  const auto is_per_column = [](const Member::Use& use) {
    return use.path.runs().size() == 2 && use.path.runs()[1].stride == 0;
  };
  if (!shape || shape->size() != 2 || (*shape)[0] < kManyRows) return false;
  return std::ranges::any_of(only.inputs, is_per_column) || std::ranges::any_of(only.outputs, is_per_column);
}

}  // namespace

void fuse(Program& program) {
  const Dataflow flow(program);
  std::vector<Launch> launches = group_instructions(program, flow);
  if (is_enabled("recompute")) recompute_cheap_values(program, flow, launches);
  if (is_enabled("bit_masks")) save_bit_masks(program, flow, launches);

  // From the end, since only later launches know which of a group's values have to reach memory.
  std::vector<bool> is_needed;
  is_needed.reserve(program.buffers.size());
  for (const Buffer& buffer : program.buffers) is_needed.push_back(buffer.role != Buffer::Role::temporary);
  std::vector<Instruction> fused;
  for (auto& [index, group] : std::views::reverse(launches)) {
    if (group.members.empty()) {
      fused.push_back(program.instructions[index]);
    } else {
      const Group whole = group;
      group.prune(is_needed);
      if (group.members.empty()) continue;
      if (group.members.size() == 1 && !gains_alone(group)) {
        fused.push_back(program.instructions[group.members[0].index]);
      } else {
        fused.push_back((group.shape() ? group : whole).as_instruction(program, is_needed));
      }
    }
    for (const Access& operand : operands_read(fused.back())) {
      if (!operand.is_number) is_needed[operand.slot] = true;
    }
  }
  std::ranges::reverse(fused);
  program.instructions = std::move(fused);
}

}  // namespace reel::plan
