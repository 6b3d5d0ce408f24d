#include "plan/interpreter.h"

#include "runtime/kernel.h"

namespace reel::plan {
namespace {

void run(const Instruction& instruction, const Recording& recording) {
  std::vector<Argument> arguments;
  arguments.reserve(instruction.operands.size());
  for (const Access& operand : instruction.operands) {
    if (operand.is_number) {
      arguments.push_back({nullptr, recording.numbers()[operand.slot].bits});
    } else {
      const Recording::Binding& binding = recording.bindings()[operand.slot];
      binding.storage->allocate();
      arguments.push_back({binding.address() + operand.offset, 0});
    }
  }
  execute(instruction, arguments);
  for (const Access& output : instruction.outputs()) recording.bindings()[output.slot].storage->note_change();
}

}  // namespace

void interpret(const Recording& recording, bool is_first) {
  const Program program = recording.program();
  const auto storage_at = [&](std::size_t slot) -> Storage& { return *recording.bindings()[slot].storage; };

  std::size_t index = 0;
  try {
    if (is_first) anticipate(program.instructions, Effort::quick);
    for (; index < program.instructions.size(); ++index) {
      run(program.instructions[index], recording);
      for (const Access& operand : program.instructions[index].operands) {
        if (operand.is_number) continue;
        const Buffer& buffer = program.buffers[operand.slot];
        if (buffer.role == Buffer::Role::temporary && buffer.last_use == index) storage_at(operand.slot).release();
      }
    }
  } catch (...) {
    // A result that was still to be written loses its memory, so that reading it is an error and not a wrong value.
    for (; index < program.instructions.size(); ++index) {
      for (const Access& output : program.instructions[index].outputs()) {
        if (program.buffers[output.slot].role != Buffer::Role::external) storage_at(output.slot).release();
      }
    }
    throw;
  }
  for (std::size_t slot = 0; slot < program.buffers.size(); ++slot) {
    if (program.buffers[slot].role == Buffer::Role::result) storage_at(slot).allocate();  // No op writes `empty`.
  }
}

}  // namespace reel::plan
