#include <reel/core.h>

#include "models.h"

namespace reel::bench {
namespace {

nn::Sequential double_conv(std::int64_t in, std::int64_t out) {
  const nn::Conv2dOptions same{.padding = 1, .bias = false};
  return {nn::Conv2d{in, out, 3, same},  nn::BatchNorm2d{out}, nn::ReLU{},
          nn::Conv2d{out, out, 3, same}, nn::BatchNorm2d{out}, nn::ReLU{}};
}

/// One resolution of the U. `inner` works at half of it, and gives twice the channels.
struct Level {
  nn::Sequential encode, inner;
  nn::ConvTranspose2d enlarge;
  nn::Sequential decode;

  Tensor operator()(const Tensor& x) const {
    const Tensor skip = encode(x);
    return decode(cat({skip, enlarge(inner(max_pool2d(skip, 2)))}, 1));
  }
};

nn::Sequential levels(std::int64_t in, std::int64_t width, int poolings) {
  if (poolings == 0) return double_conv(in, width);
  return nn::Sequential{Level{.encode = double_conv(in, width),
                              .inner = levels(width, 2 * width, poolings - 1),
                              .enlarge = {2 * width, width, 2, {.stride = 2}},
                              .decode = double_conv(2 * width, width)}};
}

}  // namespace

nn::Sequential unet(std::int64_t classes) { return {levels(3, 21, 3), nn::Conv2d{21, classes, 1}}; }

}  // namespace reel::bench
