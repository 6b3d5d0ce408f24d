#include <reel/nn.h>

#include "spatial/comparison.h"

namespace reel::testing {
namespace {

/// Padding by its definition, one dimension at a time.
Tensor indexed_pad(Tensor x, const Dims& amounts, PadMode mode) {
  for (std::size_t pair = 0; pair < amounts.size() / 2; ++pair) {
    const int dim = x.dim() - 1 - static_cast<int>(pair);
    const std::int64_t last = x.size(dim) - 1;
    std::vector<std::int64_t> sources;
    for (std::int64_t i = -amounts[2 * pair]; i <= last + amounts[2 * pair + 1]; ++i) {
      sources.push_back(mode == PadMode::reflect     ? last - std::abs(last - std::abs(i))
                        : mode == PadMode::replicate ? std::clamp<std::int64_t>(i, 0, last)
                                                     : (i + last + 1) % (last + 1));
    }
    x = index_select(x, dim, tensor(sources, {.device = x.device()}));
  }
  return x;
}

DEVICE_TEST("each mode of padding fills its border") {
  const Tensor x = tensor({1, 2, 3, 4});
  CHECK_SAME(pad(x, {2, 1}, 9), tensor({9, 9, 1, 2, 3, 4, 9}));
  CHECK_SAME(pad(x, {2, 1}, {.mode = PadMode::reflect}), tensor({3, 2, 1, 2, 3, 4, 3}));
  CHECK_SAME(pad(x, {2, 1}, {.mode = PadMode::replicate}), tensor({1, 1, 1, 2, 3, 4, 4}));
  CHECK_SAME(pad(x, {2, 1}, {.mode = PadMode::circular}), tensor({3, 4, 1, 2, 3, 4, 1}));
}

DEVICE_TEST("random paddings match their definition, in any dimensions and layout") {
  Draws draw;
  for (int round = 0; round < 30; ++round) {
    const Tensor x = draw.values(draw.images(static_cast<int>(draw.between(1, 3))), draw.dtype());
    const PadMode mode = draw.one_of({PadMode::reflect, PadMode::replicate, PadMode::circular});
    Dims amounts;
    for (std::int64_t pair = 0, pairs = draw.between(1, std::min(x.dim(), 4)); pair < pairs; ++pair) {
      const std::int64_t size = x.size(-1 - static_cast<int>(pair));
      for (int side = 0; side < 2; ++side) {
        amounts.push_back(
            draw.between(mode == PadMode::circular ? 0 : -(size - 1) / 2, std::min<std::int64_t>(size - 1, 4)));
      }
    }
    INFO("round ", round, ": ", x.shape(), " by ", amounts);
    check_against([&](const auto& in) { return pad(in[0], amounts, {.mode = mode}); },
                  [&](const auto& in) { return indexed_pad(in[0], amounts, mode); }, {x}, share_for(x.dtype()));
  }
}

DEVICE_TEST("padding gives a new tensor in the layout of its input") {
  const Tensor x = ones({2, 3, 4, 4}).channels_last();
  for (const PadMode mode : {PadMode::constant, PadMode::reflect, PadMode::replicate, PadMode::circular}) {
    CHECK(pad(x, {1, 1, 1, 1}, {.mode = mode}).is_channels_last());
    pad(x, {0, 0}, {.mode = mode}).zero_();
    pad(x, {-1, 0}, {.mode = mode}).zero_();
    CHECK_SAME(x, ones({2, 3, 4, 4}));
  }
}

DEVICE_TEST("what is cropped away entirely has a zero gradient") {
  const auto crop = [](const auto& in) { return pad(in[0], {-1, -2}, {.mode = PadMode::reflect}); };
  CHECK_SAME(result_and_gradients(crop, {ones({2, 3})}, ones({2, 0}))[1], zeros({2, 3}));
}

TEST_CASE("bad padding is an error that says why") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(pad(x, {3, 0}, {.mode = PadMode::reflect}), "pad: a reflected border of 3 must be narrower");
  CHECK_ERROR(pad(x, {0, 4}, {.mode = PadMode::circular}), "pad: a circular border of 4 must be no wider");
  CHECK_ERROR(pad(ones({2, 0}), {1, 1}, {.mode = PadMode::replicate}), "no edge to replicate");
  CHECK_ERROR(pad(x, {1, 1}, {.mode = PadMode::reflect, .value = 2}), "only PadMode::constant");
  CHECK_ERROR(pad(x, {-2, -2}, {.mode = PadMode::replicate}), "crop away more than all of [2, 3]");
  CHECK_ERROR(pad(x, {1L << 40, 0, 1L << 40, 0}, {.mode = PadMode::replicate}), "too large");
  CHECK_ERROR((nn::ReflectionPad2d{{1, 2, 3}}), "ReflectionPad2d: padding is [1, 2, 3], but must be one amount or 4");
}

DEVICE_TEST("padding layers take one amount or one for each side, and are parts of models") {
  const Tensor x = randn({1, 2, 3, 3, 3});
  CHECK_SAME(nn::ZeroPad1d{2}(x), pad(x, {2, 2}));
  CHECK_SAME((nn::ConstantPad2d{{1, 0, 0, 2}, 3.5}(x)), pad(x, {1, 0, 0, 2}, 3.5));
  CHECK_SAME((nn::ConstantPad1d{1, -1}(x)), pad(x, {1, 1}, -1));
  CHECK_SAME((nn::ReplicationPad1d{{1, 2}}(x)), pad(x, {1, 2}, {.mode = PadMode::replicate}));
  CHECK_SAME(nn::CircularPad3d{1}(x), pad(x, {1, 1, 1, 1, 1, 1}, {.mode = PadMode::circular}));

  struct Block {
    nn::ReflectionPad2d border{1};
    nn::Conv2d conv{2, 2, 3};
  } block;
  CHECK(nn::parameters(block).size() == 2);
  CHECK_SAME(nn::clone(block).border(x), pad(x, {1, 1, 1, 1}, {.mode = PadMode::reflect}));
}

}  // namespace
}  // namespace reel::testing
