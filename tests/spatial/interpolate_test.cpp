#include <reel/nn.h>

#include <cmath>

#include "spatial/comparison.h"

namespace reel::testing {
namespace {

using enum InterpolateMode;

InterpolateOptions draw_options(Draws& draw, int axes) {
  const InterpolateMode blend = axes == 1 ? InterpolateMode::linear : axes == 2 ? bilinear : trilinear;
  InterpolateOptions options{.mode = draw.one_of({nearest, nearest_exact, blend, axes == 2 ? bicubic : blend})};
  options.align_corners = options.mode > nearest_exact && draw.coin();
  const bool by_size = draw.coin();
  for (int axis = 0; axis < axes; ++axis) {
    if (by_size) options.size.push_back(draw.between(1, axes == 3 ? 7 : 23));
    if (!by_size) options.scale_factor.push_back(static_cast<double>(draw.between(10, 35)) / 10);
  }
  return options;
}

DEVICE_TEST("random interpolations match f64 on the CPU") {
  Draws draw;
  for (int round = 0; round < 30; ++round) {
    const int axes = draw.one_of({1, 2, 2, 3});
    const Tensor x = draw.values(draw.images(axes), draw.dtype());
    const InterpolateOptions options = draw_options(draw, axes);
    INFO("round ", round, ": ", x.shape());
    const Function function = [&](const auto& in) { return interpolate(in[0], options); };
    check_against(function, function, {x}, share_for(x.dtype()));
  }
}

// The gradient finds an input's outputs by a search of its own, which rounding must not lead astray.
DEVICE_TEST("the gradient of an interpolation is its transpose, for any two sizes") {
  for (const InterpolateMode mode : {nearest, nearest_exact, bilinear, bicubic}) {
    for (const std::int64_t from : {1, 2, 7, 14, 49}) {
      for (const std::int64_t to : {1, 3, 21, 46, 82}) {
        INFO("mode ", static_cast<int>(mode), " from ", from, " to ", to);
        const InterpolateOptions options{
            .size = {1, to}, .mode = mode, .align_corners = mode > nearest_exact && to < 30};
        const Function function = [&](const auto& in) { return interpolate(in[0], options); };
        const Tensor matrix = function({eye(from).view({from, 1, 1, from})}).view({from, to});
        const auto found = result_and_gradients(function, {zeros({to, 1, 1, from})}, eye(to).view({to, 1, 1, to}));
        CHECK_CLOSE(found[1].view({to, from}), matrix.t());
      }
    }
  }
}

DEVICE_TEST("positions along a long axis keep their fractions") {
  constexpr std::int64_t kLength = 100'001;
  const Tensor x = (arange(kLength) % 2).to(DType::f32).view({1, 1, kLength});
  const Tensor y = interpolate(x, {.scale_factor = 3, .mode = InterpolateMode::linear});
  CHECK_CLOSE(y.flatten().slice(0, -5, -1), tensor({1.F, 2.F / 3, 1.F / 3, 0.F}));
}

DEVICE_TEST("resizing gives a new tensor in the layout of its input") {
  const Tensor x = ones({2, 8, 4, 4}).channels_last();
  for (const Tensor& y : {interpolate(x, {.size = 4}), interpolate(x, {.size = 6, .mode = bicubic}),
                          pixel_shuffle(x, 1), pixel_shuffle(x, 2), pixel_unshuffle(x, 2)}) {
    CHECK(y.is_channels_last());
    y.zero_();
  }
  CHECK_SAME(x, ones({2, 8, 4, 4}));
}

DEVICE_TEST("upsampling layers call their functions, and are parts of models") {
  const Tensor x = randn({2, 4, 3, 3});
  nn::Sequential net{nn::Upsample{{.scale_factor = 2, .mode = bilinear}}, nn::PixelShuffle{2}};
  CHECK_SAME(nn::clone(net)(x), pixel_shuffle(interpolate(x, {.size = 6, .mode = bilinear}), 2));
  CHECK_SAME(nn::PixelUnshuffle{2}(pixel_shuffle(x, 2)), x);
}

TEST_CASE("bad resizing is an error that says why") {
  const Tensor x = ones({1, 2, 3, 4});
  CHECK_ERROR(interpolate(x, {}), "interpolate: give one of size and scale_factor, but got neither");
  CHECK_ERROR(interpolate(x, {.size = 2, .scale_factor = 2}), "but got both");
  CHECK_ERROR(interpolate(x, {.size = {2, 2, 2}}), "size has 3 values, but input [1, 2, 3, 4] needs 1 or 2");
  CHECK_ERROR(interpolate(x, {.size = {2, 0}}), "the size is 0");
  CHECK_ERROR(interpolate(x, {.size = 1L << 40}), "too large");
  for (const double factor : {0.1, -2.0, 1e300, std::nan("")}) {
    CHECK_ERROR(interpolate(x, {.scale_factor = factor}), "turns dimension 2 of [1, 2, 3, 4] into");
  }
  CHECK_ERROR(interpolate(x, {.size = 2, .mode = trilinear}), "mode trilinear needs an input of 5 dimensions");
  CHECK_ERROR(interpolate(x, {.size = 2, .align_corners = true}), "but the mode is nearest");
  CHECK_ERROR(interpolate(x.to(DType::u8), {.size = 2, .mode = bilinear}), "a floating type is needed");
  CHECK_ERROR(interpolate(ones({3, 3}), {.size = 2}), "input [3, 3] must be [N, C]");
  CHECK_ERROR(interpolate(ones({1, 1, 0}), {.size = 2}), "are empty");
  CHECK_ERROR(pixel_shuffle(x, 2), "has 2 channels, but the factor 2 needs a multiple of 4");
  CHECK_ERROR(pixel_shuffle(x, 0), "pixel_shuffle: the factor is 0");
  CHECK_ERROR(pixel_unshuffle(x, 2), "must be multiples of the factor 2");
  CHECK_ERROR(pixel_unshuffle(ones({4, 4}), 2), "must be [..., C, H, W]");
}

}  // namespace
}  // namespace reel::testing
