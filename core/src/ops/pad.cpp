#include "ops/pad.h"

#include <reel/core/pad.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "ops/resample.h"

namespace reel {
namespace {

struct Pad {
  static constexpr std::size_t kMaxDims = 3;
  static constexpr Placement kUnused{.step = 0};

  std::array<Placement, kMaxDims> placements{kUnused, kUnused, kUnused};

  static constexpr bool kIsShorthand = true;
  static const char* name() { return "pad"; }

  [[nodiscard]] std::span<const Placement> used() const {
    return {placements.begin(), std::ranges::find(placements, kUnused.step, &Placement::step)};
  }

  [[nodiscard]] ResultSpecs infer(Inputs inputs) const {
    const TensorSpec& x = inputs[0].spec();
    Shape shape = x.shape;
    for (const Placement& placement : used()) shape[placement.dim] = placement.size;
    check_shape(name(), shape);
    return {dense_spec(shape, x.dtype, x.device, DimOrder::of(x))};
  }

  /// The part of `padded` that holds a tensor of `shape`.
  [[nodiscard]] Tensor interior(Tensor padded, const Shape& shape) const {
    for (const auto& [dim, start, step, size] : used()) {
      padded = padded.slice(static_cast<int>(dim), start, start + shape[dim] * step, step);
    }
    return padded;
  }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const Tensor padded = new_tensor(infer(inputs)[0]);
    padded.copy_(inputs[1]);
    interior(padded, inputs[0].shape()).copy_(inputs[0]);
    return {padded};
  }

  void vjp(Backward& pass) const { pass.give(0, interior(pass.gradient(0), pass.input_spec(0).shape)); }
};

struct Border {
  std::size_t dim = 0;
  std::int64_t before = 0;
  std::int64_t after = 0;
};
using Borders = InlineVector<Border, kMaxRank>;

/// Those that change anything, outermost first.
Borders checked_borders(const Shape& shape, const Dims& amounts) {
  if (amounts.size() % 2 != 0 || amounts.size() / 2 > shape.size()) {
    fail("pad: the amounts {} must be pairs, at most one for each dimension of {}", amounts, shape);
  }
  Borders borders;
  for (std::size_t pair = amounts.size() / 2; pair-- > 0;) {
    const Border border{shape.size() - 1 - pair, amounts[2 * pair], amounts[2 * pair + 1]};
    check_shape("pad", {std::max({border.before, border.after, std::int64_t{0}})});
    const std::int64_t size = shape[border.dim];
    if (std::min(border.before, border.after) < -size || size + border.before + border.after < 0) {
      fail("pad: the amounts {} crop away more than all of {}", amounts, shape);
    }
    if (border.before != 0 || border.after != 0) borders.push_back(border);
  }
  return borders;
}

/// Takes the negative amounts off `x`, and leaves in `borders` what is still to be added.
Tensor cropped(Tensor x, Borders& borders) {
  Borders rest;
  for (const auto& [dim, before, after] : borders) {
    if (before < 0 || after < 0) {
      x = x.slice(static_cast<int>(dim), std::max<std::int64_t>(-before, 0), x.shape()[dim] + after);
    }
    if (before > 0 || after > 0) {
      rest.push_back({dim, std::max<std::int64_t>(before, 0), std::max<std::int64_t>(after, 0)});
    }
  }
  borders = rest;
  return x;
}

Tensor with_constant(Tensor x, const Borders& borders, Scalar value) {
  for (std::size_t first = 0; first < borders.size(); first += Pad::kMaxDims) {
    Pad op;
    for (std::size_t i = first; i < std::min(borders.size(), first + Pad::kMaxDims); ++i) {
      const auto& [dim, before, after] = borders[i];
      op.placements[i - first] = {dim, before, 1, x.shape()[dim] + before + after};
    }
    x = call(op, x, number(value));
  }
  return x;
}

void require_enough_to_copy(const Border& border, const Shape& shape, PadMode mode) {
  const std::int64_t size = shape[border.dim];
  const std::int64_t widest = std::max(border.before, border.after);
  if (mode == PadMode::replicate && size == 0) {
    fail("pad: dimension {} of {} is empty, so it has no edge to replicate", border.dim, shape);
  }
  if (mode == PadMode::reflect && widest >= size) {
    fail("pad: a reflected border of {} must be narrower than dimension {} of {}", widest, border.dim, shape);
  }
  if (mode == PadMode::circular && widest > size) {
    fail("pad: a circular border of {} must be no wider than dimension {} of {}", widest, border.dim, shape);
  }
}

Tensor with_copies(Tensor x, const Borders& borders, PadMode mode) {
  using ops::Resampling;
  const Resampling rule = mode == PadMode::reflect     ? Resampling::reflect
                          : mode == PadMode::replicate ? Resampling::replicate
                                                       : Resampling::circular;
  for (const Border& border : borders) require_enough_to_copy(border, x.shape(), mode);
  ops::Resample op{rule};
  for (const auto& [dim, before, after] : borders) {
    if (op.count == ops::Resample::kMaxAxes) x = call(std::exchange(op, {rule}), x);
    op.add(dim, {.size = x.shape()[dim] + before + after, .before = before});
  }
  return call(op, x);
}

}  // namespace

Tensor ops::pad(const Tensor& x, const Placement& placement, Scalar fill) {
  return pad(x, placement, Pad::kUnused, fill);
}

Tensor ops::pad(const Tensor& x, const Placement& first, const Placement& second, Scalar fill) {
  return call(Pad{{first, second, Pad::kUnused}}, x, number(fill));
}

Tensor pad(const Tensor& x, const Dims& amounts, const PadOptions& options) {
  const PadMode mode = options.mode;
  if (mode != PadMode::constant && options.value.to_double() != 0) {
    fail("pad: the value is {}, but only PadMode::constant takes one", options.value.to_double());
  }
  Borders borders = checked_borders(x.shape(), amounts);
  // As in PyTorch, a reflection may show elements that are cropped away, and a circular border may not.
  const Tensor source = mode == PadMode::constant || mode == PadMode::circular ? cropped(x, borders) : x;
  if (borders.empty()) return source.clone();
  return mode == PadMode::constant ? with_constant(source, borders, options.value) : with_copies(source, borders, mode);
}

}  // namespace reel
