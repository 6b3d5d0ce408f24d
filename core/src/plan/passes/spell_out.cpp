#include "ops/conv_ways.h"
#include "ops/dropout.h"
#include "ops/norm.h"
#include "ops/softmax.h"
#include "plan/decomposition.h"
#include "plan/fusion/group.h"
#include "plan/passes/passes.h"
#include "runtime/environment.h"

namespace reel::plan {
namespace {

/// Whether fusion can put the parts of a layer together again, and with them its neighbours.
bool fuses_in_parts(const Instruction& instruction) {
  const Op& op = instruction.op;
  if (op.as<ops::SeededDropout>() != nullptr) return true;
  if (uses_only_vendor_kernels()) return false;
  if (op.as<ops::BatchNormInference>() != nullptr) return true;
  const Access& x = instruction.operands[0];
  if (const ops::Norm* norm = ops::norm_of(op)) {
    if (norm->spans_batch()) return !ops::NormExtents(x).planar;
    return norm->kind <= ops::Norm::Kind::rms && x.shape[1] <= kLongestFusedRow && x.strides[1] == 1;
  }
  const ops::Softmax* softmax = ops::softmax_of(op);
  return softmax != nullptr && x.strides[softmax->dim] == 1 && x.shape[softmax->dim] <= kLongestFusedRow;
}

void append(Program& program, Instruction instruction, std::vector<Instruction>& instructions) {
  const bool is_empty = numel(instruction.operands[0].shape) == 0;
  const auto* conv = instruction.op.as<ops::Conv>();
  const bool is_tiny = conv != nullptr && !is_empty && !uses_only_vendor_kernels() &&
                       ops::ShiftedViews::suits(*conv, ops::ConvShapes::of(*conv, instruction));
  if (is_tiny) instruction.op = ops::ConvBy<ops::ShiftedViews>{*conv};
  if (is_empty || !(is_tiny || instruction.op.type().is_shorthand || fuses_in_parts(instruction))) {
    instructions.push_back(std::move(instruction));
    return;
  }
  for (Instruction& part : decomposed_into(program, instruction)) append(program, std::move(part), instructions);
}

}  // namespace

void spell_out(Program& program) {
  std::vector<Instruction> instructions;
  for (Instruction& instruction : std::exchange(program.instructions, {})) {
    append(program, std::move(instruction), instructions);
  }
  program.instructions = std::move(instructions);
}

}  // namespace reel::plan
