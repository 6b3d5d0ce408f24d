#include "plan/schedule.h"

#include <algorithm>

#include "plan/arena.h"

namespace reel::plan {

Schedule::Schedule(const Program& program, Effort effort) : prologue_size_(program.prologue.size()) {
  std::vector<Instruction> instructions = program.prologue;
  instructions.insert(instructions.end(), program.instructions.begin(), program.instructions.end());
  anticipate(instructions, effort);

  // One lifetime for each buffer, then one for each step's workspace.
  std::vector<Lifetime> lifetimes;
  for (const Buffer& buffer : program.buffers) {
    if (!buffer.is_in_arena() || buffer.bytes() == 0) {
      lifetimes.emplace_back();
    } else {
      const bool lasts = buffer.role == Buffer::Role::kept;
      lifetimes.push_back({buffer.end, buffer.first_use, lasts ? instructions.size() - 1 : buffer.last_use});
    }
  }
  for (const Instruction& instruction : instructions) {
    const std::size_t index = steps_.size();
    const bool may_overlap = index >= prologue_size_ && !program.overlaps.empty();
    const Overlap overlap = may_overlap ? program.overlaps[index - prologue_size_] : Overlap{};
    const Step& step =
        steps_.emplace_back(Step{kernel_for(instruction, effort), {}, 0, index + overlap.length, overlap.needs});
    lifetimes.push_back({step.kernel->workspace_bytes(), index, step.until});
    for (const Access& operand : instruction.operands) {
      if (!operand.is_number) lifetimes[operand.slot].last = std::max(lifetimes[operand.slot].last, step.until);
    }
  }
  const ArenaLayout arena = lay_out_arena(lifetimes);
  arena_bytes_ = arena.bytes;

  for (std::size_t index = 0; index < steps_.size(); ++index) {
    Step& step = steps_[index];
    step.workspace_offset = arena.offsets[program.buffers.size() + index];
    for (const Access& operand : instructions[index].operands) {
      if (operand.is_number) {
        step.operands.push_back({Place::Kind::number, operand.slot, 0});
      } else if (program.buffers[operand.slot].is_in_arena()) {
        step.operands.push_back({Place::Kind::arena, 0, arena.offsets[operand.slot] + operand.offset});
      } else {
        step.operands.push_back({Place::Kind::buffer, operand.slot, operand.offset});
      }
    }
  }
}

void Schedule::launch_prologue(const Addresses& addresses) const { launch_steps(0, prologue_size_, addresses); }
void Schedule::launch(const Addresses& addresses) const { launch_steps(prologue_size_, steps_.size(), addresses); }

void Schedule::launch_steps(std::size_t first, std::size_t end, const Addresses& addresses) const {
  const auto& [origins, numbers, arena] = addresses;
  std::vector<Argument> arguments;
  for (const Step& step : std::span(steps_).subspan(first, end - first)) {
    arguments.clear();
    for (const Place& place : step.operands) {
      if (place.kind == Place::Kind::number) {
        arguments.push_back(numbers[place.slot]);
      } else {
        arguments.push_back({(place.kind == Place::Kind::arena ? arena : origins[place.slot]) + place.offset, 0});
      }
    }
    step.kernel->launch(arguments, arena + step.workspace_offset);
  }
}

// The tasks that do not run aside form a chain, which each of the others leaves and joins again.
std::vector<Task> Schedule::tasks(Addresses addresses, bool overlaps) const {
  const auto shared = std::make_shared<const Addresses>(std::move(addresses));
  std::vector<Task> tasks;
  std::vector<std::size_t> unjoined;
  for (std::size_t index = prologue_size_; index < steps_.size(); ++index) {
    Task task{.name = steps_[index].kernel->name(),
              .launch = [this, shared, index] { launch_steps(index, index + 1, *shared); },
              .after = {},
              .runs_aside = overlaps && steps_[index].until > index};
    const auto is_due = [&](std::size_t earlier) {
      return !tasks[earlier].runs_aside || steps_[prologue_size_ + earlier].until < index ||
             std::ranges::binary_search(steps_[index].needs, earlier);
    };
    std::ranges::copy_if(unjoined, std::back_inserter(task.after), is_due);
    // Whatever waits for this task from now on waits for those too, but an aside one is not waited for at once.
    if (!task.runs_aside) std::erase_if(unjoined, is_due);
    unjoined.push_back(tasks.size());
    tasks.push_back(std::move(task));
  }
  return tasks;
}

}  // namespace reel::plan
