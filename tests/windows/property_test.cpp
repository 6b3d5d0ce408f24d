#include "support/dice.h"
#include "support/gradients.h"

namespace reel::testing {
namespace {

constexpr int kCases = 40;

DType draw_dtype(Dice& dice) { return dice.one_of({DType::f64, DType::f32, DType::f32, DType::bf16, DType::f16}); }
double share_for(DType dtype) { return dtype == DType::f64 ? 1e-11 : epsilon(dtype) * (is_half(dtype) ? 3 : 256); }

/// A sliding window, and an image that it fits.
struct Geometry {
  std::size_t rank;
  PerAxis::Values kernel, stride, dilation, before, after;
  Dims image;

  Geometry(Dice& dice, bool dilates) : rank(dice.between(1, 3)) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      kernel.push_back(dice.between(1, 4));
      stride.push_back(dice.between(1, 3));
      dilation.push_back(dilates ? dice.one_of({1, 1, 2}) : 1);
      before.push_back(dice.between(0, kernel.back() / 2));
      after.push_back(dice.between(0, 2));
      image.push_back((kernel.back() - 1) * dilation.back() + dice.between(2, rank == 3 ? 4 : 12));
    }
  }

  template <class Sizes>
  static Shape after_two(std::int64_t first, std::int64_t second, const Sizes& sizes) {
    Shape shape{first, second};
    for (const std::int64_t size : sizes) shape.push_back(size);
    return shape;
  }
};

DEVICE_TEST("convolutions of random shapes, strides and options match f64") {
  for (int seed = 0; seed < kCases; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Geometry g(dice, true);
    const DType dtype = draw_dtype(dice);
    const std::int64_t groups = dice.one_of({1, 1, 1, 2, 8});
    const std::int64_t in = groups == 8 ? 1 : dice.one_of({1, 3, 8, 17}),
                       out = groups == 8 ? 1 : dice.one_of({1, 5, 16});
    const Padding padding = dice.between(0, 3) == 0
                                ? Padding("same")
                                : Padding::uneven(PerAxis(g.before), PerAxis(dice.coin() ? g.before : g.after));
    const ConvOptions options{PerAxis(g.stride),
                              padding,
                              PerAxis(g.dilation),
                              groups,
                              dice.one_of({PadMode::constant, PadMode::constant, PadMode::replicate}),
                              dice.coin()};
    const Tensor x =
        dice.relaid(randn(Geometry::after_two(dice.between(1, 3), in * groups, g.image), {.dtype = dtype}));
    const Tensor weight = dice.relaid(randn(Geometry::after_two(out * groups, in, g.kernel), {.dtype = dtype}));
    const auto conv = std::array{conv1d, conv2d, conv3d}[g.rank - 1];
    check_against_f64([&](const Tensors& t) { return conv(t[0], t[1], t[2], options); },
                      {x, weight, randn({out * groups}, {.dtype = dtype})}, share_for(dtype));
  }
}

DEVICE_TEST("transposed convolutions of random shapes, strides and options match f64") {
  for (int seed = 0; seed < kCases / 2; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Geometry g(dice, true);
    const DType dtype = draw_dtype(dice);
    const std::int64_t groups = dice.one_of({1, 1, 2}), in = dice.one_of({1, 3, 8}), out = dice.one_of({1, 5, 8});
    PerAxis::Values extra;
    for (const std::int64_t stride : g.stride) extra.push_back(dice.between(0, stride - 1));
    const ConvTransposeOptions options{PerAxis(g.stride),   PerAxis(g.before), PerAxis(extra), groups,
                                       PerAxis(g.dilation), dice.coin()};
    const Tensor x =
        dice.relaid(randn(Geometry::after_two(dice.between(1, 2), in * groups, g.image), {.dtype = dtype}));
    const Tensor weight = dice.relaid(randn(Geometry::after_two(in * groups, out, g.kernel), {.dtype = dtype}));
    const auto conv = std::array{conv_transpose1d, conv_transpose2d, conv_transpose3d}[g.rank - 1];
    check_against_f64([&](const Tensors& t) { return conv(t[0], t[1], {}, options); }, {x, weight}, share_for(dtype));
  }
}

Function draw_pooling(Dice& dice, const Geometry& g, bool takes_maximum) {
  const PerAxis kernel(g.kernel), stride(g.stride), padding(g.before);
  const bool is_adaptive = dice.between(0, 3) == 0, ceil_mode = dice.between(0, 2) == 0, counts_padding = dice.coin();
  return [=, axis = g.rank - 1](const Tensors& t) {
    if (is_adaptive && takes_maximum)
      return std::array{adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d}[axis](t[0], kernel);
    if (is_adaptive)
      return std::array{adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d}[axis](t[0], kernel);
    if (takes_maximum)
      return std::array{max_pool1d, max_pool2d, max_pool3d}[axis](t[0], kernel,
                                                                  {stride, padding, PerAxis(g.dilation), ceil_mode});
    return std::array{avg_pool1d, avg_pool2d, avg_pool3d}[axis](t[0], kernel,
                                                                {stride, padding, ceil_mode, counts_padding});
  };
}

DEVICE_TEST("pooling of random shapes, strides and options matches f64") {
  for (int seed = 0; seed < 2 * kCases; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const bool takes_maximum = dice.coin();
    const Geometry g(dice, takes_maximum && dice.coin());
    const DType dtype = draw_dtype(dice);
    const std::int64_t batch = dice.between(1, 3);
    const Tensor x =
        dice.relaid(randn(Geometry::after_two(batch, dice.one_of({1, 3, 8, 20}), g.image), {.dtype = dtype}));
    check_against_f64(draw_pooling(dice, g, takes_maximum), {x}, share_for(dtype));
  }
}

}  // namespace
}  // namespace reel::testing
