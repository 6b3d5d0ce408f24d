#pragma once

#include <reel/core/interpolate.h>

namespace reel::nn {

/// Calls `interpolate`: `nn::Upsample{{.scale_factor = 2, .mode = InterpolateMode::bilinear}}`.
struct Upsample {
  InterpolateOptions options;

  Tensor operator()(const Tensor& x) const { return interpolate(x, options); }
};

struct PixelShuffle {
  std::int64_t upscale_factor;

  Tensor operator()(const Tensor& x) const { return pixel_shuffle(x, upscale_factor); }
};

struct PixelUnshuffle {
  std::int64_t downscale_factor;

  Tensor operator()(const Tensor& x) const { return pixel_unshuffle(x, downscale_factor); }
};

}  // namespace reel::nn
