#include "runtime/instruction.h"

#include <reel/core/settings.h>
#include <reel/internal/fail.h>

#include <algorithm>

namespace reel {
namespace {

std::string describe(std::span<const Access> operands) {
  std::string text;
  for (const Access& operand : operands) {
    if (!text.empty()) text += ", ";
    text += operand.is_number ? "number" : fmt::format("{}{}", operand.dtype, operand.shape);
  }
  return text;
}

}  // namespace

std::string to_string(const Instruction& instruction) {
  return fmt::format("{}({}) -> ({})", instruction.op.name(), describe(instruction.inputs()),
                     describe(instruction.outputs()));
}

void Key::write_settings(Device device) {
  // One word, which is what the readers of a recording's key skip. No machine tells larger limits apart.
  const std::int64_t limit = std::min(conv_workspace_limit().value_or(-1), std::int64_t{1} << 50) + 1;
  write(limit << 8 | static_cast<std::int64_t>(device) << 3 | (is_autotuning() ? 4 : 0) | (is_deterministic() ? 2 : 0) |
        (allows_tf32() ? 1 : 0));
}

void Key::write_op(const Op& op, std::size_t inputs, std::size_t targets, std::size_t results) {
  std::int64_t* word = extend(2 + op.words().size());
  word[0] = std::bit_cast<std::int64_t>(&op.type());
  word[1] = static_cast<std::int64_t>(inputs << 32 | targets << 4 | results);
  std::ranges::copy(op.words(), word + 2);
}

Instruction Key::read_instruction(std::size_t& position, Device device) const {
  const auto* type = std::bit_cast<const Op::Type*>(words_[position]);
  const auto counts = static_cast<std::size_t>(words_[position + 1]);
  Instruction instruction{Op(type, &words_[position + 2]), device, {}, counts >> 32, (counts & 0xFFFFFFFF) >> 4};
  position += 2 + type->words;

  instruction.operands.resize(instruction.input_count + instruction.target_count + (counts & 15));
  for (Access& operand : instruction.operands) {
    const auto header = static_cast<std::size_t>(words_[position++]);
    operand.slot = header >> 16;
    operand.dtype = static_cast<DType>((header & 0xFF) >> 1);
    operand.is_number = (header & 1) != 0;
    operand.device = device;
    operand.offset = words_[position++];
    for (std::size_t dim = 0; dim < ((header >> 8) & 0xFF); ++dim) {
      operand.shape.push_back(words_[position++]);
      operand.strides.push_back(words_[position++]);
    }
  }
  return instruction;
}

}  // namespace reel
