#include "plan/program.h"

#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

namespace reel::plan {
namespace {

void note_use(Buffer& buffer, const Access& operand, std::size_t index) {
  buffer.first_use = std::min(buffer.first_use, index);
  buffer.last_use = index;
  if (span_bytes(operand) == 0) return;
  const std::int64_t begin = operand.offset & -kVectorBytes;
  const std::int64_t end = (operand.offset + span_bytes(operand) + kVectorBytes - 1) & -kVectorBytes;
  const bool untouched = buffer.bytes() == 0;
  buffer.begin = untouched ? begin : std::min(buffer.begin, begin);
  buffer.end = untouched ? end : std::max(buffer.end, end);
}

}  // namespace

void Program::measure_buffers() {
  for (Buffer& buffer : buffers) buffer = {buffer.role, buffer.is_model_state};
  std::size_t index = 0;
  for (const std::vector<Instruction>* part : {&prologue, &instructions}) {
    for (const Instruction& instruction : *part) {
      for (const Access& operand : instruction.operands) {
        if (!operand.is_number) note_use(buffers[operand.slot], operand, index);
      }
      for (const Access& output : instruction.outputs()) buffers[output.slot].written = true;
      ++index;
    }
  }
}

Access Program::add_temporary(const TensorSpec& spec) {
  buffers.push_back({Buffer::Role::temporary});
  return {spec, false, buffers.size() - 1, 0};
}

Access Program::add_constant(Scalar value) {
  const Tensor constant = number(value);
  constants.push_back(constant.impl()->number_bits);
  return {constant.spec(), true, number_count + constants.size() - 1, 0};
}

}  // namespace reel::plan
