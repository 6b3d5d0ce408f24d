#include "ops/conv.h"

#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include <algorithm>

#include "ops/images.h"

namespace reel::ops {

const char* Conv::name_of(Form form, std::size_t rank) {
  static constexpr std::array kNames{REEL_NAMES_BY_RANK("conv", ""), REEL_NAMES_BY_RANK("conv", "_input_gradient"),
                                     REEL_NAMES_BY_RANK("conv", "_weight_gradient"),
                                     REEL_NAMES_BY_RANK("conv_transpose", "")};
  return kNames[static_cast<std::size_t>(form)][rank - 1];
}

Conv::Roles Conv::roles(std::size_t result) const {
  if (form == Form::forward) return {.x = 0, .w = 1, .y = result};
  return form == Form::weight_gradient ? Roles{.x = 0, .w = result, .y = 1} : Roles{.x = result, .w = 1, .y = 0};
}

bool Conv::is_pointwise() const {
  return std::ranges::all_of(
      window.axes, [](const Window::Axis& axis) { return axis.kernel == 1 && axis.stride == 1 && axis.padding == 0; });
}

ResultSpecs Conv::infer(Inputs inputs) const {
  const TensorSpec& a = inputs[0].spec();
  const TensorSpec& b = inputs[1].spec();
  if (a.dtype != b.dtype) {
    fail("{}: {} {} is {}, but {} {} is {}: convert one with .to(dtype), or use Autocast", name(),
         form == Form::input_gradient ? "gradient" : "input", a.shape, a.dtype,
         form == Form::weight_gradient ? "gradient" : "weight", b.shape, b.dtype);
  }
  Shape shape{a.shape[0], form == Form::forward ? b.shape[0] : b.shape[1] * groups};
  if (form == Form::weight_gradient) shape = {b.shape[1], a.shape[1] / groups};
  return {image_spec(joined(shape, size), a.dtype, a.device)};
}

void Conv::vjp(Backward& pass) const {
  // The relation is linear in each of the three, so a gradient is the form that yields that one from the other two,
  // with the result's gradient standing in for the result.
  const Tensor gradient = pass.gradient(0).channels_last();
  const auto operand = [&](std::size_t position) -> const Tensor& {
    return position == 2 ? gradient : pass.input(position);
  };
  const Roles role = roles();
  for (const std::size_t i : {0, 1}) {
    if (!pass.needs(i)) continue;
    const auto as = [&](Form wanted) {
      return Conv{window, wanted, groups, extents_of(pass.input_spec(i).shape, window.rank)};
    };
    if (i == role.y) pass.give(i, call(as(Form::forward), operand(role.x), operand(role.w)));
    if (i == role.x) pass.give(i, call(as(Form::input_gradient), operand(role.y), operand(role.w)));
    if (i == role.w) pass.give(i, call(as(Form::weight_gradient), operand(role.x), operand(role.y)));
  }
}

}  // namespace reel::ops
