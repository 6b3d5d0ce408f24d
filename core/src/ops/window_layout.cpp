#include "ops/window_layout.h"

#include <reel/internal/layout.h>

#include <algorithm>

#include "ops/unfold.h"

namespace reel::ops {
namespace {

using element::Divisor;

struct Axis {
  std::int64_t input = 1, output = 1, kernel = 1, stride = 1, padding = 0, dilation = 1;
};
using Axes = InlineVector<Axis, 3>;

Axes axes_of(const Window& window, const Shape& input, const Shape& output) {
  Axes axes;
  for (std::size_t i = 0; i < window.rank; ++i) {
    const auto [kernel, stride, padding, dilation] = window.axes[i];
    axes.push_back({input[2 + i], output[2 + i], kernel, stride, padding, dilation});
  }
  return axes;
}

/// An axis that one window covers exactly becomes part of the axis outside it, so global pooling has one long axis.
Axes merged(Axes axes) {
  for (std::size_t i = axes.size(); i-- > 1;) {
    const Axis inner = axes[i];
    Axis& outer = axes[i - 1];
    const bool covered = inner.output == 1 && inner.kernel == inner.input && inner.padding == 0 && inner.dilation == 1;
    if (!covered || outer.dilation != 1 || inner.input > (1 << 30)) continue;
    for (std::int64_t* size : {&outer.input, &outer.kernel, &outer.stride, &outer.padding}) *size *= inner.input;
    axes.erase(i);
  }
  return axes;
}

/// Every pack starts a whole number of packs from its operand's address, which must be aligned to one.
std::int64_t pack_width(const Instruction& instruction, std::int64_t widest) {
  const std::int64_t channels = instruction.operands[0].shape[1];
  const auto fits = [&](const Access& operand) {
    return channels % widest == 0 && operand.alignment() >= std::min(widest * size_of(operand.dtype), kVectorBytes);
  };
  while (!std::ranges::all_of(instruction.operands, fits)) widest /= 2;
  return widest;
}

WindowLayout layout_of(const Instruction& instruction, const Axes& axes, std::int64_t widest, bool backward) {
  const Shape& shape = instruction.operands[0].shape;
  WindowLayout layout{.rank = static_cast<int>(axes.size()),
                      .width = pack_width(instruction, widest),
                      .batch = shape[0],
                      .backward = backward};
  auto& windows = layout.windows;
  windows.input.packs = windows.output.packs = Divisor::of(shape[1] / layout.width);
  for (std::size_t i = 0; i < 3; ++i) {
    const Axis axis = i + axes.size() < 3 ? Axis{} : axes[i + axes.size() - 3];
    windows.input.sizes[i] = Divisor::of(axis.input);
    windows.output.sizes[i] = Divisor::of(axis.output);
    windows.axes[i] = {Divisor::of(axis.stride), Divisor::of(axis.dilation), axis.kernel, axis.padding,
                       axis.dilation * (axis.kernel - 1) + 1};
  }
  return layout;
}

}  // namespace

std::int64_t WindowLayout::taps() const {
  std::int64_t count = 1;
  for (int i = 0; i < 3; ++i) {
    const std::int64_t size = windows.input.size(i);
    count *= windows.adaptive != 0 ? ceil_div(size, windows.output.size(i)) : std::min(windows.axes[i].kernel, size);
  }
  return count;
}

std::optional<PoolLayout> PoolLayout::of(const Instruction& instruction, std::int64_t widest) {
  const auto* forward = instruction.op.as<Pool>();
  const auto* backward = instruction.op.as<PoolBackward>();
  if (forward == nullptr && backward == nullptr) return std::nullopt;
  const Pooling& pooling = forward != nullptr ? forward->pooling : backward->pooling;
  const Shape& given = instruction.operands.front().shape;
  const Shape& made = instruction.operands.back().shape;
  Axes axes = forward != nullptr ? axes_of(pooling.window, given, made) : axes_of(pooling.window, made, given);
  if (pooling.adaptive == 0) axes = merged(axes);

  PoolLayout layout{layout_of(instruction, axes, widest, backward != nullptr), pooling, pooling.divisor,
                    pooling.mode == Pooling::Mode::average_with_padding && pooling.adaptive == 0};
  layout.windows.adaptive = pooling.adaptive;
  layout.has_byte_indices =
      pooling.has_indices() &&
      instruction.operands[backward != nullptr ? 1 : instruction.operands.size() - 1].dtype == DType::u8;
  const auto lies_inside = [](const Axis& axis) {
    return axis.padding == 0 && (axis.output - 1) * axis.stride + axis.kernel <= axis.input;
  };
  const auto is_tiled = [](const Axis& axis) {
    return axis.kernel == axis.stride && axis.dilation == 1 && axis.padding == 0 &&
           axis.output * axis.kernel == axis.input;
  };
  layout.fills_cells_from_indices =
      backward != nullptr && layout.has_byte_indices && std::ranges::all_of(axes, is_tiled);
  if (pooling.divisor == 0 && pooling.adaptive == 0 && std::ranges::all_of(axes, lies_inside)) {
    layout.divisor = layout.taps();
  }
  return layout;
}

element::PoolOperands PoolLayout::operands(Arguments arguments, std::byte* workspace) const {
  element::PoolOperands operands{};
  if (backward) {
    operands.dy = arguments.front().data;
    operands.dx = arguments.back().data;
    if (pooling.has_indices()) operands.places = arguments[1].data;
    if (pooling.mode == Pooling::Mode::max) operands.x = arguments[1].data;
    if (pooling.mode == Pooling::Mode::max) operands.places = workspace;
    return operands;
  }
  const bool samples = pooling.mode == Pooling::Mode::sample;
  operands.x = arguments.front().data;
  operands.y = arguments[samples ? 2 : 1].data;
  if (samples) operands.draws = arguments[1].data;
  if (pooling.has_indices()) operands.places = arguments.back().data;
  return operands;
}

std::optional<PatchLayout> PatchLayout::of(const Instruction& instruction, std::int64_t widest) {
  const auto* unfold = instruction.op.as<Unfold>();
  const auto* fold = instruction.op.as<Fold>();
  if (unfold == nullptr && fold == nullptr) return std::nullopt;
  const Access& images = instruction.operands[unfold != nullptr ? 0 : 1];
  const Access& patches = instruction.operands[unfold != nullptr ? 1 : 0];
  const Window& window = unfold != nullptr ? unfold->window : fold->window;

  PatchLayout layout{layout_of(instruction, axes_of(window, images.shape, patches.shape), widest, fold != nullptr)};
  const Strides strides = broadcast_strides(patches, patches.shape);
  layout.strides.image = strides[0] / layout.width;
  for (std::size_t i = 0; i < window.rank; ++i) {
    layout.strides.window[3 - window.rank + i] = strides[2 + i] / layout.width;
    layout.strides.kernel[3 - window.rank + i] = strides[2 + window.rank + i] / layout.width;
  }
  return layout;
}

}  // namespace reel::ops
