#include "cuda/generated/norm.h"

#include <fmt/core.h>
#include <reel/internal/layout.h>

#include <algorithm>

namespace reel::cuda {

std::string norm_types(const Instruction& instruction) {
  const DType data = instruction.operands[0].dtype;
  const std::span<const Access> parameters = instruction.op.as<ops::NormBackward>() != nullptr
                                                 ? instruction.inputs().subspan(2, 1)
                                                 : instruction.inputs().subspan(1);
  const auto given = std::ranges::find(parameters, false, &Access::is_number);
  return fmt::format("{}, {}, {}", element_type(data), element_type(widened(data)),
                     element_type(given != parameters.end() ? given->dtype : widened(data)));
}

GeneratedKernelPtr norm_kernel(const Instruction& instruction) {
  using Kind = ops::Norm::Kind;
  if (const auto* inference = instruction.op.as<ops::BatchNormInference>()) {
    return channel_norm_kernel(instruction, {Kind::batch, instruction.operands[0].shape[1], inference->eps});
  }
  const ops::Norm* op = ops::norm_of(instruction.op);
  if (op == nullptr || numel(instruction.operands[0].shape) == 0) return nullptr;
  return op->kind == Kind::layer || op->kind == Kind::rms ? row_norm_kernel(instruction, *op)
                                                          : channel_norm_kernel(instruction, *op);
}

}  // namespace reel::cuda
