#pragma once

#include <reel/core/pad.h>
#include <reel/core/per_axis.h>
#include <reel/core/tensor.h>

#include <string_view>

// Convolution of [N, C, L], [N, C, H, W] or [N, C, D, H, W]. Inputs may have any strides, and may lack the batch
// dimension. Results are stored channels-last.
namespace reel {

/// What a convolution adds on either side of each axis: `1`, `{1, 2}`, `"valid"`, `"same"` or `Padding::uneven(0, 1)`.
class Padding {
 public:
  Padding() = default;
  Padding(std::int64_t all) : Padding(PerAxis(all)) {}
  Padding(std::int64_t height, std::int64_t width) : Padding(PerAxis(height, width)) {}
  Padding(std::int64_t depth, std::int64_t height, std::int64_t width) : Padding(PerAxis(depth, height, width)) {}
  Padding(Size2 size) : Padding(PerAxis(size)) {}
  Padding(const PerAxis& both_sides) : before_(both_sides), after_(both_sides) {}
  /// "valid" is none. "same" is as much as makes each output size ceil(input size / stride); an odd one goes after.
  template <std::size_t kLength>
  Padding(const char (&name)[kLength]) : Padding(named(name)) {}

  static Padding uneven(const PerAxis& before, const PerAxis& after);

  [[nodiscard]] const PerAxis& before() const { return before_; }
  [[nodiscard]] const PerAxis& after() const { return after_; }
  [[nodiscard]] bool is_same() const { return same_; }

 private:
  static Padding named(std::string_view name);

  PerAxis before_ = 0;
  PerAxis after_ = 0;
  bool same_ = false;
};

struct ConvOptions {
  PerAxis stride = 1;
  Padding padding = 0;
  PerAxis dilation = 1;
  std::int64_t groups = 1;
  /// The constant is zero.
  PadMode padding_mode = PadMode::constant;
  /// Mirrors the filter in every axis, which makes a true convolution of the usual cross-correlation.
  bool flip = false;
};

struct ConvTransposeOptions {
  PerAxis stride = 1;
  /// Taken off the result. "same" makes each output size the input size times the stride.
  Padding padding = 0;
  /// Added to the end of each axis of the result. It must be less than the stride or the dilation.
  PerAxis output_padding = 0;
  std::int64_t groups = 1;
  PerAxis dilation = 1;
  bool flip = false;
};

// Cross-correlate `x` with `weight` [K, C / groups, kernel...], and add `bias` [K] if that is defined.
Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {}, const ConvOptions& options = {});
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {}, const ConvOptions& options = {});
Tensor conv3d(const Tensor& x, const Tensor& weight, const Tensor& bias = {}, const ConvOptions& options = {});

// The transposes of those, with `weight` [C, K / groups, kernel...].
Tensor conv_transpose1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});
Tensor conv_transpose3d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});

// The gradient of a convolution's input, which had `input_shape`, from the `gradient` of its result. The padding mode
// must be constant.
Tensor conv1d_input_gradient(const Shape& input_shape, const Tensor& weight, const Tensor& gradient,
                             const ConvOptions& options = {});
Tensor conv2d_input_gradient(const Shape& input_shape, const Tensor& weight, const Tensor& gradient,
                             const ConvOptions& options = {});
Tensor conv3d_input_gradient(const Shape& input_shape, const Tensor& weight, const Tensor& gradient,
                             const ConvOptions& options = {});

// The gradient of a convolution's weight, which had `weight_shape`.
Tensor conv1d_weight_gradient(const Tensor& x, const Shape& weight_shape, const Tensor& gradient,
                              const ConvOptions& options = {});
Tensor conv2d_weight_gradient(const Tensor& x, const Shape& weight_shape, const Tensor& gradient,
                              const ConvOptions& options = {});
Tensor conv3d_weight_gradient(const Tensor& x, const Shape& weight_shape, const Tensor& gradient,
                              const ConvOptions& options = {});

struct UnfoldOptions {
  PerAxis dilation = 1;
  PerAxis padding = 0;
  PerAxis stride = 1;
};

/// Copies the windows of images [N, C, H, W] into the columns of [N, C * kernel elements, windows].
Tensor unfold(const Tensor& x, const PerAxis& kernel, const UnfoldOptions& options = {});
/// The transpose of `unfold`: adds each column onto its window of an image of `output_size`.
Tensor fold(const Tensor& columns, const PerAxis& output_size, const PerAxis& kernel,
            const UnfoldOptions& options = {});

}  // namespace reel
