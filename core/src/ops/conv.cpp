#include "ops/conv.h"

#include <reel/core/autocast.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include "ops/windows.h"

namespace reel {
namespace ops {

const char* Conv::name() const {
  constexpr const char* kNames[] = {"conv2d", "conv2d_input_gradient", "conv2d_weight_gradient"};
  return kNames[static_cast<std::size_t>(form)];
}

Conv::Roles Conv::roles() const {
  constexpr Roles kRoles[] = {{.x = 0, .w = 1, .y = 2}, {.x = 2, .w = 1, .y = 0}, {.x = 0, .w = 2, .y = 1}};
  return kRoles[static_cast<std::size_t>(form)];
}

ResultSpecs Conv::infer(Inputs inputs) const {
  const TensorSpec& a = inputs[0].spec();
  const TensorSpec& b = inputs[1].spec();
  if (a.dtype != b.dtype) {
    fail("{}: input {} is {}, but weight {} is {}: convert one with .to(dtype), or use Autocast", name(), a.shape,
         a.dtype, b.shape, b.dtype);
  }
  Shape shape{a.shape[0], b.shape[0], size.h, size.w};
  if (form == Form::input_gradient) shape[1] = b.shape[1] * options.groups;
  if (form == Form::weight_gradient) shape = {b.shape[1], a.shape[1] / options.groups, size.h, size.w};
  return {dense_spec(shape, a.dtype, a.device, DimOrder::channels_last(4))};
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
    const Size2 wanted = image_size(pass.input_spec(i).shape);
    if (i == role.y) pass.give(i, call(Conv{Form::forward, options, wanted}, operand(role.x), operand(role.w)));
    if (i == role.x) pass.give(i, call(Conv{Form::input_gradient, options, wanted}, operand(role.y), operand(role.w)));
    if (i == role.w) pass.give(i, call(Conv{Form::weight_gradient, options, wanted}, operand(role.x), operand(role.y)));
  }
}

}  // namespace ops

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options) {
  const Tensor images = ops::as_image_batch("conv2d", x);
  require_floating("conv2d", "weight", weight);
  if (weight.dim() != 4) fail("conv2d: weight {} must be [out, in / groups, height, width]", weight.shape());
  const std::int64_t filters = weight.size(0);
  if (options.groups < 1 || filters % options.groups != 0 || filters == 0 || weight.size(1) == 0) {
    fail("conv2d: the filters of weight {} cannot be split into {} groups", weight.shape(), options.groups);
  }
  if (images.size(1) != weight.size(1) * options.groups) {
    fail("conv2d: input {} has {} channels, but weight {} expects {}", x.shape(), images.size(1), weight.shape(),
         weight.size(1) * options.groups);
  }
  if (bias.defined() && bias.shape() != Shape{filters}) {
    fail("conv2d: bias {} does not match the {} filters of weight {}", bias.shape(), filters, weight.shape());
  }
  const ops::Window window{ops::image_size(weight.shape()), options.stride, options.padding, options.dilation};
  window.check("conv2d", x.shape());

  const ops::Conv op{ops::Conv::Form::forward, options, window.count(ops::image_size(x.shape()))};
  Tensor y = call(op, images, weight.channels_last());
  if (bias.defined()) {
    y = map_to(y.dtype(), {"conv2d_bias"}, [](X a, X b) { return a + b; }, y, bias.view({filters, 1, 1}));
  }
  return ops::like_input(y, x);
}

}  // namespace reel
