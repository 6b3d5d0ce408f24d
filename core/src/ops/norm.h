#pragma once

#include <reel/internal/op.h>

// The data (x, y and their gradients) is [N, C, ...], all contiguous or all channels-last. Parameters are [C],
// contiguous and of one type, and a number stands for one that is absent: 1 for the weight, and 0 for the bias.
namespace reel::ops {

/// The sizes of a norm's data.
struct NormExtents {
  std::int64_t samples;
  std::int64_t channels;
  /// The product of the remaining sizes.
  std::int64_t pixels = 1;
  /// Whether the pixels are innermost in memory, and not the channels.
  bool planar;

  explicit NormExtents(const TensorSpec& x);
};

/// (x, weight, bias) to (y, inverse deviation, mean). Each group of neighbouring channels has statistics over its
/// pixels, in at least f32: [N, groups], or [groups] for a batch norm. RMS norm has no mean.
struct Norm {
  /// Layer and RMS norm have one group and no pixels; instance and batch norm have a group for each channel.
  enum class Kind : std::uint64_t { layer, rms, group, instance, batch };

  Kind kind;
  std::int64_t groups;
  Real eps;

  [[nodiscard]] bool is_centred() const { return kind != Kind::rms; }
  [[nodiscard]] bool spans_batch() const { return kind == Kind::batch; }
  /// Those of x, the weight and any bias.
  [[nodiscard]] std::size_t gradient_count() const { return is_centred() ? 3 : 2; }
  /// How many elements each statistic is taken over.
  [[nodiscard]] std::int64_t count(const NormExtents& extents) const;

  [[nodiscard]] const char* name() const;
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// (dy, x, weight, inverse deviation, mean) to the first `gradients` of (dx, dweight, dbias): one, or all that
/// the norm has. The mean of RMS norm is the number 0.
struct NormBackward {
  Norm forward;
  std::size_t gradients;

  [[nodiscard]] const char* name() const;
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// (x, weight, bias, mean, variance) to y. The statistics are parameters here.
struct BatchNormInference {
  Real eps;

  static const char* name() { return "batch_norm_inference"; }
  static ResultSpecs infer(Inputs inputs);
  static Saved saves(Positions needed);
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// The `Norm` that `op` is, or is the backward of. Null for any other op.
inline const Norm* norm_of(const Op& op) {
  const auto* backward = op.as<NormBackward>();
  return backward != nullptr ? &backward->forward : op.as<Norm>();
}

}  // namespace reel::ops
