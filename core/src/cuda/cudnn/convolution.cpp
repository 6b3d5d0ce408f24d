#include <reel/core/settings.h>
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
  // cuDNN's engines are for images and volumes, so a signal is an image of one row.
  const bool is_signal = op->window.rank == 1;
  const auto port = [&](std::size_t operand) {
    Shape shape = instruction.operands[operand].shape;
    if (is_signal) shape.insert(2, 1);
    return Port{operand, shape, dense_strides(shape, DimOrder::channels_last(shape.size()))};
  };
  const auto per_axis = [&](std::int32_t Window::Axis::* member) {
    Dims values(op->window.all(member));
    if (is_signal) values.insert(0, Window::Axis{}.*member);
    return values;
  };
  const Dims padding = per_axis(&Window::Axis::padding);
  const ConvolutionNode node{port(op->roles().x),
                             port(op->roles().w),
                             port(op->roles().y),
                             padding,
                             padding,
                             per_axis(&Window::Axis::stride),
                             per_axis(&Window::Axis::dilation)};
  std::int64_t operand_bytes = 0;
  for (const Access& operand : instruction.operands) operand_bytes += span_bytes(operand);
  const bool is_gradient = op->roles().y < instruction.input_count;
  const bool is_timed = effort != Effort::quick && is_autotuning() && !is_deterministic();
  const EngineRules rules{
      // Compiling pays only where there is no fast precompiled engine.
      .may_compile = op->groups > 1,
      // Nothing else is as fast without tensor cores, and the digit that it costs matters least in a gradient.
      .may_use_winograd = is_gradient && is_timed && instruction.operands[0].dtype == DType::f32 && !allows_tf32(),
      .max_workspace_bytes = conv_workspace_limit().value_or(kWorkspaceAllowance + 2 * operand_bytes)};
  return graph_kernel(instruction, node, rules, effort);
}

}  // namespace reel::cuda::cudnn
