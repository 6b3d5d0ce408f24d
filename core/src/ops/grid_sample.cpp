#include "ops/grid_sample.h"

#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include <algorithm>

namespace reel {
namespace ops {
namespace {

GridScatter scatter_onto(const Shape& image, const GridSample& forward) {
  GridScatter op{forward};
  for (std::size_t axis = 0; axis + 2 < image.size(); ++axis) {
    op.sizes[axis] = static_cast<std::int32_t>(image[image.size() - 1 - axis]);
  }
  return op;
}

bool is_nearest(const GridSample& op) { return op.options.mode == GridSampleMode::nearest; }

element::ImageStrides strides_of(const TensorSpec& image) {
  element::ImageStrides strides{image.strides[1], {}};
  for (std::size_t axis = 0; axis + 2 < image.shape.size(); ++axis) {
    strides.axes[axis] = image.strides[image.shape.size() - 1 - axis];
  }
  return strides;
}

Dims without(Dims dims, std::size_t dim) {
  dims.erase(dim);
  return dims;
}

}  // namespace

ResultSpecs GridSample::infer(Inputs inputs) {
  const TensorSpec& x = inputs[0].spec();
  Shape shape = without(inputs[1].shape(), x.shape.size() - 1);
  shape.insert(1, x.shape[1]);
  return {dense_spec(shape, x.dtype, x.device, DimOrder::of(x))};
}

Saved GridSample::saves(Positions needed) const {
  Saved saved{.inputs = {1}};
  saved.inputs.add(0, needed.has(1) && !is_nearest(*this));
  return saved;
}

void GridSample::vjp(Backward& pass) const {
  const Tensor& dy = pass.gradient(0);
  const Tensor& grid = pass.input(1);
  if (pass.needs(1) && !is_nearest(*this)) {
    const Results gradients = apply(GridSampleBackward{*this, pass.needs(0)}, std::array{dy, pass.input(0), grid});
    pass.give(1, gradients[0]);
    if (pass.needs(0)) pass.give(0, gradients[1]);
    return;
  }
  if (pass.needs(0)) pass.give(0, call(scatter_onto(pass.input_spec(0).shape, *this), dy, grid));
  if (pass.needs(1)) pass.give(1, zeros_like(grid));
}

ResultSpecs GridScatter::infer(Inputs inputs) const {
  const TensorSpec& dy = inputs[0].spec();
  Shape shape = dy.shape;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) shape[shape.size() - 1 - axis] = sizes[axis];
  // A GPU adds to four neighbouring channels with one atomic.
  const DimOrder order = shape[1] % 4 == 0 ? DimOrder::channels_last(shape.size()) : DimOrder::of(dy);
  return {dense_spec(shape, widened(dy.dtype), dy.device, order)};
}

void GridScatter::vjp(Backward& pass) const {
  const Tensor& image = pass.gradient(0);
  const Tensor grid = pass.input(1).to(image.dtype());
  if (pass.needs(0)) pass.give(0, call(forward, image, grid));
  if (!pass.needs(1)) return;
  pass.give(1, is_nearest(forward) ? zeros_like(grid)
                                   : call(GridSampleBackward{forward}, pass.input(0).to(image.dtype()), image, grid));
}

ResultSpecs GridSampleBackward::infer(Inputs inputs) const {
  const TensorSpec& grid = inputs[2].spec();
  ResultSpecs specs{dense_spec(grid.shape, grid.dtype, grid.device)};
  if (scatters) specs.push_back(scatter_onto(inputs[1].shape(), forward).infer(inputs)[0]);
  return specs;
}

Results GridSampleBackward::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor& dy = inputs[0];
  const Tensor& grid = inputs[2];
  if (scatters) {
    return {apply(GridSampleBackward{forward}, inputs)[0], call(scatter_onto(inputs[1].shape(), forward), dy, grid)};
  }
  const Tensor x = inputs[1].to(widened(dy.dtype()));
  const Tensor points = grid.to(x.dtype());
  std::vector<Tensor> gradients;
  for (int axis = 0; axis < grid.size(-1); ++axis) {
    GridSample derivative = forward;
    derivative.differentiated |= 1U << axis;
    const bool vanishes = derivative.differentiated == forward.differentiated;
    gradients.push_back(vanishes ? zeros_like(points.select(-1, axis)) : sum(dy * call(derivative, x, points), 1));
  }
  return {stack(gradients, -1).to(grid.dtype())};
}

std::optional<SamplingWalk> SamplingWalk::of(const Instruction& instruction) {
  SamplingWalk loops;
  GridSample op;
  if (const auto* forward = instruction.op.as<GridSample>()) {
    op = *forward;
    loops = {.image = 0, .samples = 2, .grid = 1};
  } else if (const auto* scatter = instruction.op.as<GridScatter>()) {
    op = scatter->forward;
    loops = {.image_gradient = 2, .samples = 0, .grid = 1};
  } else if (const auto* backward = instruction.op.as<GridSampleBackward>()) {
    op = backward->forward;
    loops = {.image = 1, .grid_gradient = 3, .samples = 0, .grid = 2};
    if (backward->scatters) loops.image_gradient = 4;
  } else {
    return std::nullopt;
  }

  // Where an op has only one of the two images, that stands for both.
  const Access& image = instruction.operands[loops.image ? *loops.image : *loops.image_gradient];
  const Access& image_gradient = loops.image_gradient ? instruction.operands[*loops.image_gradient] : image;
  const Access& samples = instruction.operands[loops.samples];
  const Access& grid = instruction.operands[loops.grid];
  const Shape pixels = without(samples.shape, 1);
  loops.axes = pixels.size() - 1;
  loops.layout = {.rule = {is_nearest(op),
                           static_cast<std::int64_t>(op.options.padding_mode),
                           op.options.align_corners,
                           op.differentiated,
                           {}},
                  .channels = image.shape[1],
                  .pixels_per_image = numel(without(pixels, 0)),
                  .image = strides_of(image),
                  .image_gradient = strides_of(image_gradient),
                  .sample_channel_step = samples.strides[1],
                  .coordinate_step = grid.strides.back()};
  std::ranges::copy(scatter_onto(image.shape, op).sizes, loops.layout.rule.sizes);

  const auto by_image = [&](const Access& images) {
    Strides strides = Strides::filled(pixels.size(), 0);
    strides[0] = images.strides[0];
    return strides;
  };
  const std::array strides{by_image(image), by_image(image_gradient), without(samples.strides, 1),
                           without(grid.strides, pixels.size())};
  loops.walk = Walk::over(pixels, strides, std::nullopt);
  return loops;
}

}  // namespace ops

Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampleOptions& options) {
  require_floating("grid_sample", "input", x);
  require_floating("grid_sample", "grid", grid);
  if (x.dim() != 4 && x.dim() != 5) fail("grid_sample: input {} must be [N, C, H, W] or [N, C, D, H, W]", x.shape());
  if (grid.dim() != x.dim() || grid.size(0) != x.size(0) || grid.size(-1) != x.dim() - 2) {
    fail("grid_sample: the grid is {}, but input {} needs [{}, {}]", grid.shape(), x.shape(), x.size(0),
         x.dim() == 4 ? "H, W, 2" : "D, H, W, 3");
  }
  for (int dim = 2; dim < x.dim(); ++dim) {
    // A point may lie a few sides away from the image, and is counted in 32 bits.
    if (x.size(dim) < 1 || x.size(dim) > (1 << 29)) {
      fail("grid_sample: the sides of input {} must be from 1 to 2^29", x.shape());
    }
  }
  return call(ops::GridSample{options}, x, grid.dtype() == x.dtype() ? grid : grid.to(widened(x.dtype())));
}

}  // namespace reel
