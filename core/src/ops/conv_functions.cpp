#include <reel/core/conv.h>
#include <reel/core/rearrange.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include "ops/conv.h"
#include "ops/conv_geometry.h"
#include "ops/images.h"

namespace reel {
namespace {

using Form = ops::Conv::Form;

/// Checks the shape of a weight, and returns its kernel.
Extents kernel_of(Form form, std::size_t rank, const Shape& weight, std::int64_t groups) {
  const char* op = ops::Conv::name_of(form, rank);
  if (weight.size() != rank + 2) {
    fail("{}: weight {} must be [{} / groups, {}]", op, weight, form == Form::transposed ? "in, out" : "out, in",
         std::array{"length", "height, width", "depth, height, width"}[rank - 1]);
  }
  if (groups < 1 || weight[0] < 1 || weight[1] < 1 || weight[0] % groups != 0) {
    fail("{}: the filters of weight {} cannot be split into {} groups", op, weight, groups);
  }
  return extents_of(weight, rank);
}

void require_channels(const char* op, const Shape& input, const Shape& weight, std::int64_t wanted) {
  const std::int64_t channels = input[input.size() + 1 - weight.size()];
  if (channels != wanted) {
    fail("{}: input {} has {} channels, but weight {} expects {}", op, input, channels, weight, wanted);
  }
}

ops::ConvGeometry checked_geometry(Form form, std::size_t rank, const Shape& input, const Shape& weight,
                                   const ConvOptions& options) {
  const char* op = ops::Conv::name_of(form, rank);
  check_image_shape(op, "input", input, rank);
  const Extents kernel = kernel_of(form, rank, weight, options.groups);
  require_channels(op, input, weight, weight[1] * options.groups);
  return {op, input, kernel, options};
}

/// `gradient` as a channels-last batch, if it has the shape of the convolution's result.
Tensor checked_gradient(const char* op, const Tensor& gradient, const Shape& input, const Shape& weight,
                        const Extents& count) {
  require_floating(op, "gradient", gradient);
  const Shape wanted = joined(input.size() == weight.size() ? Shape{input[0], weight[0]} : Shape{weight[0]}, count);
  if (gradient.shape() != wanted) {
    fail("{}: gradient is {}, but input {} and weight {} give a result of shape {}", op, gradient.shape(), input,
         weight, wanted);
  }
  return ops::batched(gradient, count.size()).channels_last();
}

Tensor as_filters(const Tensor& weight, bool mirrored) {
  if (!mirrored) return weight.channels_last();
  Dims axes;
  for (int dim = 2; dim < weight.dim(); ++dim) axes.push_back(dim);
  return flip(weight, axes).channels_last();
}

Tensor with_bias(const char* op, const Tensor& y, const Tensor& bias) {
  if (!bias.defined()) return y;
  if (bias.shape() != Shape{y.size(1)}) {
    fail("{}: bias {} does not match the {} output channels", op, bias.shape(), y.size(1));
  }
  const Tensor per_channel = bias.view(joined({y.size(1)}, Extents::filled(y.shape().size() - 2, 1)));
  return map_to(y.dtype(), {"conv_bias"}, [](X a, X b) { return a + b; }, y, per_channel);
}

Tensor unbatched_like(const Tensor& result, const Shape& input) {
  return input.size() < result.shape().size() ? result.squeeze(0) : result;
}

Tensor conv(std::size_t rank, const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options) {
  const char* op = ops::Conv::name_of(Form::forward, rank);
  require_floating(op, "input", x);
  require_floating(op, "weight", weight);
  const ops::ConvGeometry geometry = checked_geometry(Form::forward, rank, x.shape(), weight.shape(), options);
  const Tensor y = call(ops::Conv{geometry.window(), Form::forward, options.groups, geometry.count()},
                        geometry.with_border(ops::batched(x, rank)), as_filters(weight, options.flip));
  return unbatched_like(with_bias(op, y, bias), x.shape());
}

Tensor conv_transpose(std::size_t rank, const Tensor& x, const Tensor& weight, const Tensor& bias,
                      const ConvTransposeOptions& options) {
  const char* op = ops::Conv::name_of(Form::transposed, rank);
  ops::check_images(op, "input", x, rank);
  require_floating(op, "weight", weight);
  const Extents kernel = kernel_of(Form::transposed, rank, weight.shape(), options.groups);
  require_channels(op, x.shape(), weight.shape(), weight.size(0));
  const ops::ConvGeometry geometry(op, x.shape(), kernel, options);
  const Tensor y = call(ops::Conv{geometry.window(), Form::transposed, options.groups, geometry.bordered_size()},
                        ops::batched(x, rank).channels_last(), as_filters(weight, options.flip));
  return unbatched_like(with_bias(op, geometry.without_border(y), bias), x.shape());
}

Tensor input_gradient(std::size_t rank, const Shape& input, const Tensor& weight, const Tensor& gradient,
                      const ConvOptions& options) {
  const char* op = ops::Conv::name_of(Form::input_gradient, rank);
  check_shape(op, input);
  require_floating(op, "weight", weight);
  if (options.padding_mode != PadMode::constant) {
    fail("{}: padding_mode must be constant: for the others, take the gradient with a Tape", op);
  }
  const ops::ConvGeometry geometry = checked_geometry(Form::input_gradient, rank, input, weight.shape(), options);
  const Tensor dy = checked_gradient(op, gradient, input, weight.shape(), geometry.count());
  const Tensor dx = call(ops::Conv{geometry.window(), Form::input_gradient, options.groups, geometry.bordered_size()},
                         dy, as_filters(weight, options.flip));
  return unbatched_like(geometry.without_border(dx), input);
}

Tensor weight_gradient(std::size_t rank, const Tensor& x, const Shape& weight, const Tensor& gradient,
                       const ConvOptions& options) {
  const char* op = ops::Conv::name_of(Form::weight_gradient, rank);
  require_floating(op, "input", x);
  check_shape(op, weight);
  const ops::ConvGeometry geometry = checked_geometry(Form::weight_gradient, rank, x.shape(), weight, options);
  const Tensor dy = checked_gradient(op, gradient, x.shape(), weight, geometry.count());
  const Tensor dw = call(ops::Conv{geometry.window(), Form::weight_gradient, options.groups, extents_of(weight, rank)},
                         geometry.with_border(ops::batched(x, rank)), dy);
  return as_filters(dw, options.flip);
}

}  // namespace

#define REEL_DEFINE_FOR_RANK(rank)                                                                              \
  Tensor conv##rank##d(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options) { \
    return conv(rank, x, weight, bias, options);                                                                \
  }                                                                                                             \
  Tensor conv_transpose##rank##d(const Tensor& x, const Tensor& weight, const Tensor& bias,                     \
                                 const ConvTransposeOptions& options) {                                         \
    return conv_transpose(rank, x, weight, bias, options);                                                      \
  }                                                                                                             \
  Tensor conv##rank##d_input_gradient(const Shape& input_shape, const Tensor& weight, const Tensor& gradient,   \
                                      const ConvOptions& options) {                                             \
    return input_gradient(rank, input_shape, weight, gradient, options);                                        \
  }                                                                                                             \
  Tensor conv##rank##d_weight_gradient(const Tensor& x, const Shape& weight_shape, const Tensor& gradient,      \
                                       const ConvOptions& options) {                                            \
    return weight_gradient(rank, x, weight_shape, gradient, options);                                           \
  }

REEL_DEFINE_FOR_RANK(1)
REEL_DEFINE_FOR_RANK(2)
REEL_DEFINE_FOR_RANK(3)

}  // namespace reel
