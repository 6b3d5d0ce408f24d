#pragma once

#include <reel/core/conv.h>
#include <reel/nn/detail/window_settings.h>
#include <reel/nn/fields.h>
#include <reel/nn/state.h>

namespace reel::nn {

/// Those of the functions in <reel/core/conv.h>, and `bias`.
struct ConvLayerOptions {
  PerAxis stride = 1;
  Padding padding = 0;
  PerAxis dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
  PadMode padding_mode = PadMode::constant;
  bool flip = false;
};
using Conv1dOptions = ConvLayerOptions;
using Conv2dOptions = ConvLayerOptions;
using Conv3dOptions = ConvLayerOptions;

struct ConvTransposeLayerOptions {
  PerAxis stride = 1;
  Padding padding = 0;
  PerAxis output_padding = 0;
  std::int64_t groups = 1;
  bool bias = true;
  PerAxis dilation = 1;
  bool flip = false;
};
using ConvTranspose1dOptions = ConvTransposeLayerOptions;
using ConvTranspose2dOptions = ConvTransposeLayerOptions;
using ConvTranspose3dOptions = ConvTransposeLayerOptions;

namespace detail {

/// Weights and bias start uniform in +-1 / sqrt(the elements of `weight[0]`).
template <int kRank>
class Conv : MoveOnly {
 public:
  Conv(std::int64_t in_channels, std::int64_t out_channels, const PerAxis& kernel_size,
       const ConvLayerOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

  Parameter weight;  ///< [out_channels, in_channels / groups, kernel...], stored channels-last.
  Parameter bias;    ///< [out_channels], or undefined.

 private:
  ConvOptions options_;
};

/// Weights and bias start uniform in +-1 / sqrt(the elements of `weight[0]`).
template <int kRank>
class ConvTranspose : MoveOnly {
 public:
  ConvTranspose(std::int64_t in_channels, std::int64_t out_channels, const PerAxis& kernel_size,
                const ConvTransposeLayerOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  /// With the output padding that gives images of `output_size`.
  Tensor operator()(const Tensor& x, const PerAxis& output_size) const;
  void fields(Fields& field);

  Parameter weight;  ///< [in_channels, out_channels / groups, kernel...], stored channels-last.
  Parameter bias;    ///< [out_channels], or undefined.

 private:
  ConvTransposeOptions options_;
};

}  // namespace detail

// clang-format off
struct Conv1d : detail::Conv<1> { using Conv::Conv; };
struct Conv2d : detail::Conv<2> { using Conv::Conv; };
struct Conv3d : detail::Conv<3> { using Conv::Conv; };
struct ConvTranspose1d : detail::ConvTranspose<1> { using ConvTranspose::ConvTranspose; };
struct ConvTranspose2d : detail::ConvTranspose<2> { using ConvTranspose::ConvTranspose; };
struct ConvTranspose3d : detail::ConvTranspose<3> { using ConvTranspose::ConvTranspose; };
// clang-format on

}  // namespace reel::nn
