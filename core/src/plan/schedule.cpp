#include "plan/schedule.h"

#include "plan/arena.h"

namespace reel::plan {

Schedule::Schedule(const Program& program, Effort effort) {
  // One lifetime for each buffer, then one for each step's workspace.
  std::vector<Lifetime> lifetimes;
  for (const Buffer& buffer : program.buffers) {
    const bool in_arena = buffer.role == Buffer::Role::temporary && buffer.bytes() > 0;
    lifetimes.push_back(in_arena ? Lifetime{buffer.end, buffer.first_use, buffer.last_use} : Lifetime{});
  }
  for (const Instruction& instruction : program.instructions) {
    KernelPtr kernel = kernel_for(instruction, effort);
    lifetimes.push_back({kernel->workspace_bytes(), steps_.size(), steps_.size()});
    steps_.push_back({.kernel = std::move(kernel), .operands = {}});
  }
  const ArenaLayout arena = lay_out_arena(lifetimes);
  arena_bytes_ = arena.bytes;

  for (std::size_t index = 0; index < steps_.size(); ++index) {
    Step& step = steps_[index];
    step.workspace_offset = arena.offsets[program.buffers.size() + index];
    for (const Access& operand : program.instructions[index].operands) {
      if (operand.is_number) {
        step.operands.push_back({Place::Kind::number, operand.slot, 0});
      } else if (program.buffers[operand.slot].role == Buffer::Role::temporary) {
        step.operands.push_back({Place::Kind::arena, 0, arena.offsets[operand.slot] + operand.offset});
      } else {
        step.operands.push_back({Place::Kind::buffer, operand.slot, operand.offset});
      }
    }
  }
}

void Schedule::launch(std::span<std::byte* const> origins, Arguments numbers, std::byte* arena) const {
  std::vector<Argument> arguments;
  for (const Step& step : steps_) {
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

}  // namespace reel::plan
