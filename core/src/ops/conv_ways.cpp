#include "ops/conv_ways.h"

#include <reel/core/pad.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <numeric>

#include "ops/images.h"
#include "ops/pad.h"

namespace reel::ops {
namespace {

using Form = Conv::Form;

/// In 16-bit elements.
constexpr std::int64_t kVector = 8;

/// Libraries have kernels of their own for images of four channels.
std::int64_t padded_count(std::int64_t channels) { return channels <= 4 ? 4 : round_up(channels, kVector); }

Tensor widened_to(const Tensor& x, std::size_t dim, std::int64_t size) {
  return x.shape()[dim] == size ? x : pad(x, {.dim = dim, .size = size}).channels_last();
}

/// A channels-last tensor, with `run` pixels of its last axis as one.
Tensor packed(const Tensor& images, std::int64_t run) {
  Shape shape = images.shape();
  shape[1] *= run;
  shape.back() /= run;
  return make_view(images, shape, dense_strides(shape, DimOrder::channels_last(shape.size())));
}

/// How a convolution's last axis looks in runs of pixels.
struct Packing {
  std::int64_t outputs = 1;
  std::int64_t inputs = 1;
  Window::Axis axis;

  Packing(const Conv& conv, const ConvShapes& shapes) {
    const Window::Axis& given = conv.window.axes[conv.window.rank - 1];
    outputs = kVector / std::gcd(kVector, std::gcd(given.stride * shapes.x[1], shapes.y[1]));
    inputs = outputs * given.stride;
    const std::int64_t runs_after =
        std::max<std::int64_t>((outputs - 1) * given.stride - given.padding + given.kernel - 1, 0) / inputs;
    // The padding is the same on both sides, and the kernel has to be what leaves the right number of results.
    const std::int64_t surplus = shapes.x.back() / inputs - shapes.y.back() / outputs;
    axis.padding = static_cast<std::int32_t>(std::max(ceil_div(given.padding, inputs), runs_after - surplus));
    axis.kernel = static_cast<std::int32_t>(surplus + 2 * std::int64_t{axis.padding} + 1);
  }
};

}  // namespace

bool PaddedChannels::suits(const ConvShapes& shapes) {
  return padded_count(shapes.x[1]) != shapes.x[1] || shapes.y[1] % kVector != 0;
}

Tensor PaddedChannels::run(const Conv& conv, Inputs inputs) {
  const ConvShapes shapes = ConvShapes::of(conv, inputs);
  const std::int64_t in = padded_count(shapes.x[1]);
  const std::int64_t out = round_up(shapes.y[1], kVector);
  const auto padded = [&](std::size_t i) {
    if (i == conv.roles().w) return widened_to(widened_to(inputs[i], 1, in), 0, out);
    return widened_to(inputs[i], 1, i == conv.roles().x ? in : out);
  };
  const Shape shape = conv.infer(inputs)[0].shape;
  return call(conv, padded(0), padded(1)).narrow(0, 0, shape[0]).narrow(1, 0, shape[1]);
}

bool PackedPixels::suits(const Conv& conv, const ConvShapes& shapes) {
  const Packing packing(conv, shapes);
  return std::min(shapes.x[1], shapes.y[1]) < kVector && conv.window.axes[conv.window.rank - 1].dilation == 1 &&
         packing.outputs > 1 && shapes.x.back() % packing.inputs == 0 && shapes.y.back() % packing.outputs == 0;
}

Tensor PackedPixels::run(const Conv& conv, Inputs inputs) {
  const ConvShapes shapes = ConvShapes::of(conv, inputs);
  const Packing packing(conv, shapes);
  const std::size_t last = conv.window.rank - 1;
  const Window::Axis& given = conv.window.axes[last];
  Shape wide = shapes.w;
  wide[0] *= packing.outputs;
  wide[1] *= packing.inputs;
  wide.back() = packing.axis.kernel;
  // Each of a run's results has the whole filter, a stride further along than the one before.
  const auto filters_in = [&](const Tensor& packed_filters) {
    Shape shape = shapes.w;
    Strides strides = dense_strides(wide, DimOrder::channels_last(wide.size()));
    strides.back() = shapes.w[1];
    strides.insert(0, shapes.w[0] * strides[0] + given.stride * shapes.w[1]);
    shape.insert(0, packing.outputs);
    return make_view(packed_filters, shape, strides,
                     (packing.axis.padding * packing.inputs - given.padding) * shapes.w[1]);
  };
  const auto operand = [&](std::size_t i) {
    if (i != conv.roles().w) return packed(inputs[i], i == conv.roles().x ? packing.inputs : packing.outputs);
    Tensor filters = new_tensor(image_spec(wide, inputs[i].dtype(), inputs[i].device())).zero_();
    filters_in(filters).copy_(inputs[i]);
    return filters;
  };

  Conv on_runs = conv;
  on_runs.window.axes[last] = packing.axis;
  on_runs.size[last] = conv.form == Form::weight_gradient
                           ? packing.axis.kernel
                           : conv.size[last] / (conv.form == Form::forward ? packing.outputs : packing.inputs);
  const Tensor result = call(on_runs, operand(0), operand(1));
  if (conv.form == Form::weight_gradient) return sum(filters_in(result), 0);
  const TensorSpec spec = conv.infer(inputs)[0];
  return make_view(result, spec.shape, spec.strides);
}

bool ShiftedViews::suits(const Conv& conv, const ConvShapes& shapes) {
  // Each takes a register for every channel that a thread has.
  constexpr std::int64_t kMaxElements = 9;
  return (conv.form == Form::forward || conv.form == Form::weight_gradient) && conv.groups == 1 &&
         conv.window.rank <= 2 && numel(shapes.w) / shapes.w[0] <= kMaxElements && shapes.y[1] % kVector == 0;
}

Tensor ShiftedViews::run(const Conv& conv, Inputs inputs) {
  const ConvShapes shapes = ConvShapes::of(conv, inputs);
  Dims border;
  for (std::size_t axis = conv.window.rank; axis-- > 0;) {
    for (int side = 0; side < 2; ++side) border.push_back(conv.window.axes[axis].padding);
  }
  const Tensor x = std::ranges::max(border) > 0 ? pad(inputs[0], border) : inputs[0];
  // In the order of a channels-last filter.
  std::vector<Tensor> views{x};
  for (std::size_t axis = 0; axis <= conv.window.rank; ++axis) {
    const bool is_channel = axis == conv.window.rank;
    const Window::Axis along =
        is_channel ? Window::Axis{.kernel = static_cast<std::int32_t>(shapes.x[1])} : conv.window.axes[axis];
    const int dim = is_channel ? 1 : static_cast<int>(axis) + 2;
    const std::int64_t reach = is_channel ? 1 : (shapes.y[dim] - 1) * along.stride + 1;
    for (const Tensor& view : std::exchange(views, {})) {
      for (std::int64_t tap = 0; tap < along.kernel; ++tap) {
        views.push_back(view.slice(dim, tap * along.dilation, tap * along.dilation + reach, along.stride));
      }
    }
  }

  const std::int64_t count = std::ssize(views);
  if (conv.form == Form::weight_gradient) {
    SumOver pixels{.axes = 0, .dtype = x.dtype()};
    for (int dim = 2; dim < x.dim(); ++dim) pixels.axes.dims.push_back(dim);
    for (Tensor& view : views)
      view = map_sum({"conv_weight_gradient"}, [](X dy, X a) { return dy * a; }, pixels, inputs[1], view);
    return make_view(stack(views, 1), shapes.w, conv.infer(inputs)[0].strides);
  }
  const Tensor by_element = make_view(inputs[1], {count, shapes.w[0]}, {1, count}).contiguous();
  const std::vector<expr::Expr> variables = expr::new_variables(2 * count);
  expr::Expr total;
  for (std::int64_t i = 0; i < count; ++i) {
    views.push_back(by_element[i].view(joined({shapes.w[0]}, Extents::filled(conv.window.rank, 1))));
    total = i == 0 ? variables[0] * variables[count] : total + variables[i] * variables[count + i];
  }
  return map(expr::interned({"conv"}, variables, {total}), views, {.order = DimOrder::channels_last(shapes.y.size())});
}

}  // namespace reel::ops
