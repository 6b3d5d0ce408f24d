#include "normalizer.h"

#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/shape.h>
#include <reel/internal/fail.h>

#include <cmath>
#include <vector>

namespace reel::data {
namespace {

void check_count(const char* name, const std::vector<double>& values, const Shape& inputs) {
  const std::int64_t channels = inputs.size() > 1 ? inputs[1] : 1;
  if (values.size() != 1 && std::ssize(values) != channels) {
    fail("Dataset: the normalization has {} {}, but inputs {} need one, or one for each of their {} channels",
         values.size(), name, inputs, channels);
  }
}

/// `values` along dimension 1, to broadcast over `inputs`.
Tensor per_channel(const std::vector<double>& values, const Tensor& inputs) {
  Shape shape = Shape::filled(inputs.shape().size(), 1);
  if (shape.size() > 1) shape[1] = std::ssize(values);
  Tensor channels =
      tensor(values, {.dtype = promote(inputs.dtype(), DType::f32), .device = inputs.device()}).view(shape);
  if (values.size() == 1) return channels;
  // Spread over a whole sample, or the innermost loop over channels-last images would be three elements long.
  Shape sample = inputs.shape();
  sample[0] = 1;
  return with_layout_of(channels.expand(sample), inputs.spec());
}

}  // namespace

void check_normalization(const Normalization& normalization, const Shape& inputs) {
  check_count("means", normalization.mean, inputs);
  check_count("deviations", normalization.deviation, inputs);
  for (const double mean : normalization.mean) {
    if (!std::isfinite(mean)) fail("Dataset: the normalization has a mean of {}, but needs finite ones", mean);
  }
  for (const double deviation : normalization.deviation) {
    if (!std::isfinite(deviation) || deviation <= 0) {
      fail("Dataset: the normalization has a deviation of {}, but needs finite, positive ones", deviation);
    }
  }
}

Normalizer::Normalizer(const Normalization& normalization, const Tensor& inputs) {
  // Folding the range of u8 into the constants leaves two ops for a batch.
  const double range = inputs.dtype() == DType::u8 ? 255 : 1;
  std::vector<double> offsets = normalization.mean;
  std::vector<double> scales = normalization.deviation;
  for (double& offset : offsets) offset *= -range;
  for (double& scale : scales) scale = 1 / (scale * range);
  offset_ = per_channel(offsets, inputs);
  scale_ = per_channel(scales, inputs);
}

Tensor Normalizer::operator()(const Tensor& batch) const { return (batch + offset_) * scale_; }

}  // namespace reel::data
