#include <fmt/core.h>
#include <reel/core/settings.h>
#include <reel/internal/layout.h>

#include <algorithm>
#include <limits>

#include "cuda/cudnn/graph_api.h"
#include "cuda/cudnn/library.h"
#include "cuda/generated/moments.h"
#include "cuda/tuner.h"
#include "ops/conv_ways.h"
#include "ops/epilogue.h"
#include "plan/decomposition.h"
#include "runtime/environment.h"

namespace reel::cuda::cudnn {
namespace {

constexpr std::int64_t kWorkspaceAllowance = std::int64_t{256} << 20;

/// cuDNN's engines differ in what they can address; the decomposition works through a large batch in chunks.
bool is_supported(const Access& operand) {
  return numel(operand.shape) > 0 && numel(operand.shape) <= std::numeric_limits<int>::max() &&
         operand.alignment() >= 4;
}

/// cuDNN's `engine`, or another way to convolve if that is faster.
KernelPtr fastest_way(const Instruction& instruction, const KernelPtr& engine, bool lacks_tensor_cores,
                      std::int64_t max_workspace_bytes, Effort effort) {
  const ops::Conv conv = *instruction.op.as<ops::Conv>();
  const ops::ConvShapes shapes = ops::ConvShapes::of(conv, instruction);
  std::vector<Candidate> candidates{{"cudnn", [&] { return engine; }}};
  const auto add = [&](const Op& way) {
    candidates.push_back({way.name(), [&, way]() -> KernelPtr {
                            Instruction other = instruction;
                            other.op = way;
                            KernelPtr kernel = plan::prepare_decomposition(other, effort);
                            return kernel->workspace_bytes() <= max_workspace_bytes ? kernel : nullptr;
                          }});
  };
  // Writing patches costs little where they are no larger than the images.
  const std::int64_t most_patches =
      std::max({numel(shapes.x), numel(shapes.y), lacks_tensor_cores ? ops::Conv::kGpuPatchElements : 0});
  if (shapes.patch_elements() <= most_patches) add(ops::ConvBy<ops::OneProduct>{conv});
  if (effort == Effort::planned && is_half(instruction.operands[0].dtype)) {
    if (ops::PaddedChannels::suits(shapes)) add(ops::ConvBy<ops::PaddedChannels>{conv});
    if (ops::PackedPixels::suits(conv, shapes)) add(ops::ConvBy<ops::PackedPixels>{conv});
  }
  return choose_kernel(instruction, fmt::format("{} ways with {}", candidates.size(), version()), candidates, effort);
}

}  // namespace

KernelPtr convolution(const Instruction& instruction, Effort effort) {
  const std::optional<ops::Conv> op = ops::conv_of(instruction.op);
  if (!op || !std::ranges::all_of(instruction.operands, is_supported)) return nullptr;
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
  const ops::Conv::Roles roles = op->roles(instruction.input_count);
  ConvolutionNode node{port(roles.x),
                       port(roles.w),
                       port(roles.y),
                       padding,
                       padding,
                       per_axis(&Window::Axis::stride),
                       per_axis(&Window::Axis::dilation)};
  const auto* epilogue = instruction.op.as<ops::ConvWithEpilogue>();
  node.has_relu = epilogue != nullptr && epilogue->has_relu != 0;
  // The precompiled engines take the residual before the bias.
  for (std::size_t operand = instruction.input_count; operand-- > 2;) node.addends.push_back(port(operand));
  const bool has_moments = instruction.op.as<ops::ConvWithMoments>() != nullptr;
  if (has_moments && (!chooses_by_timing() || node.y.shape[1] % kMomentColumns != 0)) return nullptr;
  if (has_moments) node.sums = {port(3), port(4)};
  std::int64_t operand_bytes = 0;
  for (const Access& operand : instruction.operands) operand_bytes += span_bytes(operand);
  const bool is_gradient = roles.y < instruction.input_count;
  // Without tensor cores, cuDNN's direct engines are far from the fastest way, so others are timed beside them.
  const bool widens_search =
      effort != Effort::quick && chooses_by_timing() && instruction.operands[0].dtype == DType::f32 && !allows_tf32();
  const EngineRules rules{
      // Compiling pays only where there is no fast precompiled engine.
      .may_compile = op->groups > 1 && epilogue == nullptr,
      // The digit that a transform costs matters least in a gradient.
      .may_transform = widens_search && is_gradient,
      .max_workspace_bytes = conv_workspace_limit().value_or(kWorkspaceAllowance + 2 * operand_bytes)};
  KernelPtr engine = graph_kernel(instruction, node, rules, effort);

  if (has_moments && engine != nullptr) engine = followed_by(engine, moments_from_sums_kernel(instruction));
  if (epilogue != nullptr || has_moments) return checked_epilogue(instruction, engine, version(), effort);
  if (engine == nullptr || effort == Effort::quick || uses_only_vendor_kernels() || op->groups > 1) return engine;

  return fastest_way(instruction, engine, widens_search, *rules.max_workspace_bytes, effort);
}

}  // namespace reel::cuda::cudnn
