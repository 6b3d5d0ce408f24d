#include "ops/resample.h"

#include <reel/internal/apply.h>

#include <algorithm>

namespace reel::ops {

void Resample::add(std::size_t dim, const Axis& axis) {
  dims[count] = static_cast<std::uint8_t>(dim);
  axes[count++] = axis;
}

const char* Resample::name() const {
  if (rule < Resampling::nearest) return transposed != 0 ? "pad_backward" : "pad";
  return transposed != 0 ? "interpolate_backward" : "interpolate";
}

ResultSpecs Resample::infer(Inputs inputs) const {
  const TensorSpec& x = inputs[0].spec();
  Shape shape = x.shape;
  for (std::size_t axis = 0; axis < count; ++axis) shape[dims[axis]] = axes[axis].size;
  check_shape(name(), shape);
  return {dense_spec(shape, x.dtype, x.device, DimOrder::of(x))};
}

void Resample::vjp(Backward& pass) const {
  Resample transpose = *this;
  transpose.transposed = transposed == 0 ? 1 : 0;
  for (std::size_t axis = 0; axis < count; ++axis) transpose.axes[axis].size = pass.input_spec(0).shape[dims[axis]];
  pass.give(0, call(transpose, pass.gradient(0)));
}

ResampleWalk::ResampleWalk(const Instruction& instruction) {
  const Resample& op = *instruction.op.as<Resample>();
  const Access& source = instruction.operands[0];
  const Access& result = instruction.operands[1];
  shape = result.shape;
  strides = {source.strides, result.strides};

  // Which element is nearest must not depend on the dtype.
  const bool blends = op.rule >= Resampling::linear;
  if (blends && source.dtype == DType::f64) position_type = DType::f64;
  const double shift = blends && op.align_corners == 0 ? 0.5 : 0;
  const double centre = op.rule == Resampling::nearest_exact ? 0.5 : shift;
  for (std::size_t axis = 0; axis < op.count; ++axis) {
    const std::size_t dim = op.dims[axis];
    const std::int64_t input_size = (op.transposed != 0 ? result : source).shape[dim];
    const std::int64_t output_size = (op.transposed != 0 ? source : result).shape[dim];
    const double scale = op.axes[axis].scale;
    maps.push_back({input_size, output_size, op.axes[axis].before, scale, scale > 0 ? 1 / scale : 0, centre, shift});
    source_steps.push_back(std::exchange(strides[kSource][dim], 0));
    strides.push_back(Strides::filled(shape.size(), 0));
    strides.back()[dim] = 1;
    // Past this, f32 keeps fewer than ten bits of a position's fraction.
    constexpr std::int64_t kLongAxis = 1 << 14;
    if (op.rule >= Resampling::nearest && std::max(input_size, output_size) > kLongAxis) position_type = DType::f64;
  }
}

}  // namespace reel::ops
