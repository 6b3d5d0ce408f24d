#pragma once

#include <reel/core/tensor.h>

#include <cstdint>
#include <initializer_list>
#include <vector>

// Changing the resolution of images. Results are new tensors in the layout of the input.
namespace reel {

/// One value for all spatial dimensions, or a list with one for each.
template <class T>
struct OneOrEach : std::vector<T> {
  OneOrEach() = default;
  OneOrEach(T all) : std::vector<T>{all} {}
  OneOrEach(std::initializer_list<T> each) : std::vector<T>(each) {}
};

enum class InterpolateMode : std::uint8_t {
  nearest,        ///< The input at or before an output's leading edge, which shifts the image a little.
  nearest_exact,  ///< The input under an output's centre.
  linear,         ///< For [N, C, L].
  bilinear,       ///< For [N, C, H, W].
  trilinear,      ///< For [N, C, D, H, W].
  bicubic,        ///< For [N, C, H, W]. It can overshoot the range of the input.
  area,           ///< Adaptive average pooling.
};

/// Give either `size` or `scale_factor`.
struct InterpolateOptions {
  OneOrEach<std::int64_t> size{};
  /// Sizes are rounded down, and the factor itself places the outputs.
  OneOrEach<double> scale_factor{};
  InterpolateMode mode = InterpolateMode::nearest;
  /// For the linear and cubic modes: lines up the centres of the corner pixels, rather than their outer edges.
  bool align_corners = false;
};

/// Resizes the one, two or three dimensions that follow [N, C]. The nearest modes take any dtype.
Tensor interpolate(const Tensor& x, const InterpolateOptions& options);

/// [..., C * factor^2, H, W] to [..., C, H * factor, W * factor].
Tensor pixel_shuffle(const Tensor& x, std::int64_t factor);
/// The inverse of `pixel_shuffle`.
Tensor pixel_unshuffle(const Tensor& x, std::int64_t factor);

}  // namespace reel
