#include "ops/table/rows.h"

namespace reel::testing {
namespace {

std::vector<OpCase> pad_cases() {
  using enum PadMode;
  const Input x = real({N, C, H, W});
  const Input plane = real({N, 1, H, W});
  const Input line = real({N, 2, W});
  const Input volume = real({N, 2, 2, 3, 3});
  return {
      {"pad constant", FN(pad(a, {1, 1, 1, 1})), {x}, kTimed},
      {"pad constant volume", FN(pad(a, {1, 0, -1, 1, 0, 1, 1, 0}, 2)), {volume}},
      {"pad reflect", FN(pad(a, {1, 1, 1, 1}, {.mode = reflect})), {x}, kLarge | kTimed},
      {"pad reflect wide", FN(pad(a, {5, 4}, {.mode = reflect})), {line}, kIntegers | kExtreme},
      {"pad reflect crop", FN(pad(a, {-3, 4, 2, -1}, {.mode = reflect})), {plane}},
      {"pad reflect volume", FN(pad(a, {1, 2, 0, 1, 1, 0}, {.mode = reflect})), {volume}},
      {"pad replicate", FN(pad(a, {2, 1, 0, 2}, {.mode = replicate})), {x}, kLarge | kTimed},
      {"pad replicate crop", FN(pad(a, {8, -2}, {.mode = replicate})), {line}, kIntegers},
      {"pad replicate volume", FN(pad(a, {1, 0, -1, 1, 2, 0}, {.mode = replicate})), {volume}},
      {"pad circular", FN(pad(a, {1, 2, 1, 0}, {.mode = circular})), {x}, kLarge | kTimed},
      {"pad circular wide", FN(pad(a, {6, 6}, {.mode = circular})), {line}, kIntegers},
      {"pad circular crop", FN(pad(a, {-1, 2, 1, -2}, {.mode = circular})), {plane}},
  };
}

std::vector<OpCase> interpolate_cases() {
  using enum InterpolateMode;
  const Input x = real({N, C, H, W});
  const Input plane = real({N, 1, H, W});
  const Input line = real({N, 2, W});
  const Input volume = real({N, 1, 2, 3, 4});
  return {
      {"nearest", FN(interpolate(a, {.scale_factor = 2})), {x}, kLarge | kTimed},
      {"nearest size", FN(interpolate(a, {.size = {3, 9}})), {plane}, kIntegers | kExtreme},
      {"nearest fraction", FN(interpolate(a, {.scale_factor = 1.75})), {line}},
      {"nearest volume", FN(interpolate(a, {.size = {3, 2, 5}})), {volume}},
      {"nearest exact", FN(interpolate(a, {.size = {7, 4}, .mode = nearest_exact})), {plane}, kLarge},
      {"linear interpolation", FN(interpolate(a, {.scale_factor = 2.6, .mode = InterpolateMode::linear})), {line}},
      {"bilinear", FN(interpolate(a, {.scale_factor = 2, .mode = bilinear})), {x}, kLarge | kTimed},
      {"bilinear smaller", FN(interpolate(a, {.scale_factor = {0.5, 0.7}, .mode = bilinear})), {x}, kLarge | kTimed},
      {"bilinear aligned", FN(interpolate(a, {.size = {8, 4}, .mode = bilinear, .align_corners = true})), {plane}},
      {"bilinear point",
       FN(interpolate(a, {.size = {1, 3}, .mode = bilinear, .align_corners = true})),
       {real({N, 2, H, 1})}},
      {"trilinear", FN(interpolate(a, {.size = {3, 5, 3}, .mode = trilinear})), {volume}},
      {"bicubic", FN(interpolate(a, {.scale_factor = 1.5, .mode = bicubic})), {x}, kLarge | kTimed},
      {"bicubic aligned", FN(interpolate(a, {.size = {3, 8}, .mode = bicubic, .align_corners = true})), {plane}},
      {"bicubic narrow", FN(interpolate(a, {.size = 5, .mode = bicubic})), {real({N, 1, 1, 2})}},
      {"area", FN(interpolate(a, {.size = {3, 4}, .mode = area})), {plane}},
      {"area line", FN(interpolate(a, {.scale_factor = 0.7, .mode = area})), {line}},
      {"pixel_shuffle", FN(pixel_shuffle(a, 2)), {real({N, 12, H, W})}, kTimed},
      {"pixel_shuffle unbatched", FN(pixel_shuffle(a, 3)), {real({18, 2, 1})}, kIntegers},
      {"pixel_unshuffle", FN(pixel_unshuffle(a, 2)), {real({N, C, 4, W})}},
      {"pixel_unshuffle deep", FN(pixel_unshuffle(a, 3)), {real({N, 2, 1, 3, 6})}},
  };
}

std::vector<OpCase> transformer_cases() {
  using enum GridPadding;
  constexpr auto kNearest = GridSampleMode::nearest;
  const Input theta = real({N, 2, 3});
  const std::vector images{real({N, C, H, W}), real({N, H, W, 2})};
  const std::vector small{real({N, 2, 3, 4}), real({N, 4, 5, 2})};
  const std::vector volumes{real({N, 2, 2, 3, 4}), real({N, 2, 3, 2, 3})};
  return {
      {"affine_grid", FN(affine_grid(a, {a.size(0), 1, 7, 9})), {theta}, kLarge},
      {"affine_grid aligned", FN(affine_grid(a, {a.size(0), 1, 7, 9}, {.align_corners = true})), {theta}, kLarge},
      {"affine_grid of images", FN(affine_grid(a, b.shape())), {theta, constant(real({N, 1, H, W}))}, kLarge | kTimed},
      {"affine_grid row", FN(affine_grid(a, {a.size(0), 1, 1, 3}, {.align_corners = true})), {theta}},
      {"affine_grid volume", FN(affine_grid(a, {a.size(0), 1, 2, 3, 4})), {real({N, 3, 4})}},
      {"grid_sample", FN(grid_sample(a, b)), images, kLarge | kTimed},
      {"grid_sample aligned", FN(grid_sample(a, b, {.align_corners = true})), images, kLarge | kTimed},
      {"grid_sample deep", FN(grid_sample(a, b / 2)), {real({N, K, 3, 2}), real({N, 2, 3, 2})}, kLarge},
      {"grid_sample fixed grid", FN(grid_sample(a, b, {.align_corners = true})), {small[0], constant(small[1])}},
      {"grid_sample fixed image", FN(grid_sample(a, b, {.align_corners = true})), {constant(small[0]), small[1]}},
      {"grid_sample border", FN(grid_sample(a, b, {.padding_mode = border})), small},
      {"grid_sample border aligned", FN(grid_sample(a, b, {.padding_mode = border, .align_corners = true})), small},
      {"grid_sample reflection", FN(grid_sample(a, b * 4, {.padding_mode = reflection})), small},
      {"grid_sample reflection aligned", FN(grid_sample(a, b * 4, {.padding_mode = reflection, .align_corners = true})),
       small},
      {"grid_sample one pixel",
       FN(grid_sample(a, b, {.padding_mode = reflection, .align_corners = true})),
       {real({N, 2, 1, 1}), real({N, 1, 2, 2})}},
      {"grid_sample nearest", FN(grid_sample(a, b, {.mode = kNearest})), images, kTimed},
      {"grid_sample nearest border", FN(grid_sample(a, b, {kNearest, border, true})), small},
      {"grid_sample nearest reflection", FN(grid_sample(a, b, {kNearest, reflection})), small},
      {"grid_sample volume", FN(grid_sample(a, b / 2)), volumes},
      {"grid_sample volume nearest", FN(grid_sample(a, b, {kNearest, reflection, true})), volumes},
  };
}

}  // namespace

std::vector<OpCase> spatial_cases() {
  std::vector<OpCase> cases;
  for (const auto& part : {pad_cases(), interpolate_cases(), transformer_cases()}) {
    cases.insert(cases.end(), part.begin(), part.end());
  }
  return cases;
}

}  // namespace reel::testing
