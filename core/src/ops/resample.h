#pragma once

#include <reel/internal/op.h>

#include <vector>

#include "kernels/resample.h"
#include "runtime/walk.h"

namespace reel::ops {

using element::Resampling;

/// A linear map that changes the sizes of up to three dimensions, each on its own: a border other than a constant
/// one, or an interpolation. Its transpose is its gradient. The result keeps the layout of the input.
struct Resample {
  static constexpr std::size_t kMaxAxes = 3;

  struct Axis {
    /// Of the result.
    std::int64_t size = 0;
    /// For a border: how many elements come before the tensor.
    std::int64_t before = 0;
    /// For an interpolation: how many inputs lie between neighbouring outputs.
    Real scale = 0;
  };

  Resampling rule = Resampling::nearest;
  std::uint8_t align_corners = 0;
  std::uint8_t transposed = 0;
  std::uint8_t count = 0;
  /// One more than is needed, so that there is no padding.
  std::array<std::uint8_t, kMaxAxes + 1> dims{};
  std::array<Axis, kMaxAxes> axes{};

  void add(std::size_t dim, const Axis& axis);
  /// Whether each element of the result is a copy of one of the input.
  [[nodiscard]] bool copies() const { return transposed == 0 && rule < Resampling::linear; }

  [[nodiscard]] const char* name() const;
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  void vjp(Backward& pass) const;
};

/// The loops of a `Resample`, over its result.
struct ResampleWalk {
  /// The operands of `walk`. The offset in the source leaves out the axes, and one operand for each axis follows,
  /// whose offset is the coordinate along it.
  static constexpr std::size_t kSource = 0, kResult = 1, kFirstAxis = 2;

  Shape shape;
  std::vector<Strides> strides;
  std::vector<element::AxisMap> maps;
  /// The source's stride along each axis.
  std::vector<std::int64_t> source_steps;
  /// The type that positions and weights are worked out in.
  DType position_type = DType::f32;

  explicit ResampleWalk(const Instruction& instruction);
  [[nodiscard]] Walk walk() const { return Walk::over(shape, strides, kResult); }
};

}  // namespace reel::ops
