#include <reel/internal/layout.h>

#include <algorithm>
#include <limits>

#include "cuda/cudnn/graph_api.h"
#include "cuda/cudnn/library.h"
#include "ops/conv.h"

namespace reel::cuda::cudnn {
namespace {

constexpr std::int64_t kWorkspaceAllowance = std::int64_t{256} << 20;

/// cuDNN's engines differ in what they can address; the decomposition works through a large batch in chunks.
bool is_supported(const Access& operand) {
  return numel(operand.shape) > 0 && numel(operand.shape) <= std::numeric_limits<int>::max() &&
         operand.alignment() >= 4;
}

}  // namespace

KernelPtr convolution(const Instruction& instruction, Effort effort) {
  const auto* op = instruction.op.as<ops::Conv>();
  if (op == nullptr || !std::ranges::all_of(instruction.operands, is_supported)) return nullptr;
  const auto port = [&](std::size_t operand) {
    const Shape& shape = instruction.operands[operand].shape;
    return Port{operand, shape, dense_strides(shape, DimOrder::channels_last(4))};
  };
  const auto [stride, padding, dilation, groups] = op->options;
  const ConvolutionNode node{port(op->roles().x),     port(op->roles().w),    port(op->roles().y),
                             {padding.h, padding.w},  {padding.h, padding.w}, {stride.h, stride.w},
                             {dilation.h, dilation.w}};
  std::int64_t operand_bytes = 0;
  for (const Access& operand : instruction.operands) operand_bytes += span_bytes(operand);
  // Compiling pays only where there is no fast precompiled engine.
  return graph_kernel(instruction, node,
                      {.may_compile = groups > 1, .max_workspace_bytes = kWorkspaceAllowance + 2 * operand_bytes},
                      effort);
}

}  // namespace reel::cuda::cudnn
