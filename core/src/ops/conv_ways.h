#pragma once

#include <reel/internal/layout.h>

#include "ops/conv.h"
#include "runtime/instruction.h"

// Ways to convolve that beat a library where channels are few or odd.
namespace reel::ops {

/// The same work as `Conv`, for one group, where `Way::suits` it. It has only a decomposition.
template <class Way>
struct ConvBy {
  Conv conv;

  static const char* name() { return Way::kName; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const { return conv.infer(inputs); }
  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const { return {Way::run(conv, inputs)}; }
};

/// The sizes of x, w and y.
struct ConvShapes {
  Shape x, w, y;

  /// Of `operands`, which are the two inputs and the result.
  static ConvShapes of(const Conv& conv, const std::array<Shape, 3>& operands) {
    return {operands[conv.roles().x], operands[conv.roles().w], operands[conv.roles().y]};
  }
  static ConvShapes of(const Conv& conv, const Instruction& instruction) {
    return of(conv, {instruction.operands[0].shape, instruction.operands[1].shape, instruction.operands[2].shape});
  }
  static ConvShapes of(const Conv& conv, Inputs inputs) {
    return of(conv, {inputs[0].shape(), inputs[1].shape(), conv.infer(inputs)[0].shape});
  }

  [[nodiscard]] std::int64_t patch_elements() const { return numel(y) / y[1] * (numel(w) / w[0]); }
};

/// One matrix product, in the operands' own type.
struct OneProduct {
  static constexpr const char* kName = "conv_as_product";
  static Tensor run(const Conv& conv, Inputs inputs);
};

/// On copies with zero channels added, since tensor cores are fed in whole vectors.
struct PaddedChannels {
  static constexpr const char* kName = "conv_with_padded_channels";
  static bool suits(const ConvShapes& shapes);
  static Tensor run(const Conv& conv, Inputs inputs);
};

/// With runs of neighbouring pixels seen as one pixel of more channels, which needs no copy of an image. The filters
/// get zeros, so a NaN spreads over its whole run.
struct PackedPixels {
  static constexpr const char* kName = "conv_with_packed_pixels";
  static bool suits(const Conv& conv, const ConvShapes& shapes);
  static Tensor run(const Conv& conv, Inputs inputs);
};

/// As formulas over shifted views of x, which fuse with their neighbours. It is for filters of very few elements.
struct ShiftedViews {
  static constexpr const char* kName = "conv_by_shifts";
  static bool suits(const Conv& conv, const ConvShapes& shapes);
  static Tensor run(const Conv& conv, Inputs inputs);
};

}  // namespace reel::ops
