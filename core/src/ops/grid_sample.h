#pragma once

#include <reel/core/spatial_transformer.h>
#include <reel/internal/op.h>

#include <optional>

#include "kernels/grid_sample.h"
#include "runtime/walk.h"

// In all three ops the grid has the dtype of the samples, or its widened form.
namespace reel::ops {

/// (x, grid) to samples, or to their derivative by some coordinates of the points. Having those derivatives in the
/// same op is what gives every order of gradient.
struct GridSample {
  GridSampleOptions options;
  /// A bit for each coordinate.
  std::uint8_t differentiated = 0;

  static const char* name() { return "grid_sample"; }
  static ResultSpecs infer(Inputs inputs);
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
};

/// The transpose of `GridSample` in x: (dy, grid) to dx, in f32 or f64.
struct GridScatter {
  GridSample forward;
  /// Of the image, starting from the last dimension.
  std::array<std::int32_t, 3> sizes{};

  static const char* name() { return "grid_sample_input_gradient"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const { return forward.saves(needed); }
  void vjp(Backward& pass) const;
};

/// (dy, x, grid) to a contiguous dgrid and, in the same pass if asked, the result of `GridScatter`.
struct GridSampleBackward {
  GridSample forward;
  bool scatters = false;

  static const char* name() { return "grid_sample_backward"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// The operands of any of the three, by role, and the loops over the pixels of the samples in row-major order.
struct SamplingWalk {
  /// The operands of `walk`. The offsets of the first two are those of whole images.
  static constexpr std::size_t kImage = 0, kImageGradient = 1, kSamples = 2, kGrid = 3;

  /// Positions among the instruction's operands. `samples` is y or dy.
  std::optional<std::size_t> image{}, image_gradient{}, grid_gradient{};
  std::size_t samples = 0;
  std::size_t grid = 0;
  std::size_t axes = 0;
  element::SamplingLayout layout{};
  Walk walk{};

  /// Nothing for any other op.
  static std::optional<SamplingWalk> of(const Instruction& instruction);
};

}  // namespace reel::ops
