#include <algorithm>
#include <map>
#include <numeric>

#include "plan/passes/dataflow.h"
#include "plan/passes/passes.h"

namespace reel::plan {
namespace {

/// What an instruction computes, from which values.
std::vector<std::int64_t> identity_of(const Instruction& instruction, const Dataflow& flow, std::size_t position) {
  Key key;
  key.write_op(instruction.op, instruction.input_count, 0, instruction.outputs().size());
  for (const Access& input : instruction.inputs()) {
    key.write_operand(input, input.is_number, input.slot, input.offset);
    key.write(static_cast<std::int64_t>(flow.producer(input, position)));
  }
  return {key.words().begin(), key.words().end()};
}

/// Holding on to a large result for its repeat would undo activation checkpointing.
bool is_cheap_to_hold(const Program& program, const Instruction& first, std::size_t until) {
  constexpr std::int64_t kSmallBytes = 4 << 10;
  if (is_copy(first) && program.buffers[first.operands[0].slot].is_model_state) return true;
  return std::ranges::all_of(first.outputs(), [&](const Access& output) {
    return program.buffers[output.slot].last_use + 1 >= until || distinct_bytes(output) <= kSmallBytes;
  });
}

}  // namespace

void drop_repeats(Program& program) {
  program.measure_buffers();
  const Dataflow flow(program);
  std::vector<std::size_t> stand_in(program.buffers.size());
  std::iota(stand_in.begin(), stand_in.end(), 0);
  std::map<std::vector<std::int64_t>, std::size_t> seen;
  std::vector<Instruction> kept;
  for (std::size_t index = 0; index < program.instructions.size(); ++index) {
    Instruction& instruction = program.instructions[index];
    for (Access& operand : instruction.operands) {
      if (!operand.is_number) operand.slot = stand_in[operand.slot];
    }
    const auto is_its_own = [&](const Access& output) {
      return flow.sole_writer(output) == index && output.offset == 0;
    };
    if (is_pure(instruction) && instruction.target_count == 0 &&
        std::ranges::all_of(instruction.outputs(), is_its_own)) {
      std::size_t& first = seen.try_emplace(identity_of(instruction, flow, index), kept.size()).first->second;
      if (first < kept.size() && is_cheap_to_hold(program, kept[first], index) &&
          std::ranges::equal(kept[first].outputs(), instruction.outputs(), {}, &Access::strides, &Access::strides)) {
        for (std::size_t i = 0; i < instruction.outputs().size(); ++i) {
          const std::size_t repeat = instruction.outputs()[i].slot;
          Buffer& original = program.buffers[stand_in[repeat] = kept[first].outputs()[i].slot];
          original.last_use = std::max(original.last_use, program.buffers[repeat].last_use);
        }
        continue;
      }
      first = kept.size();
    }
    kept.push_back(std::move(instruction));
  }
  program.instructions = std::move(kept);
}

}  // namespace reel::plan
