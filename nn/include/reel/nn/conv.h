#pragma once

#include <reel/core/conv.h>
#include <reel/nn/fields.h>
#include <reel/nn/state.h>

namespace reel::nn {

struct Conv2dOptions {
  Size2 stride = 1;
  Size2 padding = 0;
  Size2 dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
};

/// Convolves [N, in_channels, H, W]. Weights and bias start uniform in +-1 / sqrt(inputs to one output).
class Conv2d : detail::MoveOnly {
 public:
  Conv2d(std::int64_t in_channels, std::int64_t out_channels, Size2 kernel_size, const Conv2dOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

  Parameter weight;  ///< [out_channels, in_channels / groups, height, width], stored channels-last.
  Parameter bias;    ///< [out_channels], or undefined.

 private:
  ConvOptions options_;
};

}  // namespace reel::nn
