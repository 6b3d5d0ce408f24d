#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> conv_cases() {
  const Input x = real({N, C, H, W});
  const Input filter = real({K, C, 3, 3});
  const Input four = real({N, 4, H, 4});
  return {
      {"conv2d", FN(conv2d(a, b, c)), {x, filter, real({K})}, kLarge},
      {"conv2d same", FN(conv2d(a, b, {}, {.padding = 1})), {real({N, K, 4, W}), real({K, K, 3, 3})}, kLarge},
      {"conv2d stride", FN(conv2d(a, b, {}, {.stride = 2, .padding = 1})), {x, filter}, kLarge},
      {"conv2d unread border", FN(conv2d(a, b, {}, {.stride = 3})), {x, real({K, C, 2, 2})}},
      {"conv2d 1x1", FN(conv2d(a, b, c)), {real({N, K, 2, W}), real({C, K, 1, 1}), real({C})}, kLarge},
      {"conv2d 1x1 stride", FN(conv2d(a, b, {}, {.stride = 2})), {x, real({K, C, 1, 1})}},
      {"conv2d dilation", FN(conv2d(a, b, {}, {.padding = 1, .dilation = 2})), {x, filter}},
      {"conv2d uneven", FN(conv2d(a, b, {}, {{2, 1}, {0, 2}, {1, 2}})), {x, real({2, C, 2, 3})}},
      {"conv2d wide padding", FN(conv2d(a, b, {}, {.padding = 3})), {real({N, 2, 2, 2}), real({1, 2, 2, 2})}},
      {"conv2d whole image", FN(conv2d(a, b)), {real({N, C, 3, 3}), filter}},
      {"conv2d one channel", FN(conv2d(a, b, c)), {real({N, 1, H, W}), real({K, 1, 3, 3}), real({K})}, kLarge},
      {"conv2d groups", FN(conv2d(a, b, c, {.groups = 2})), {four, real({6, 2, 3, 3}), real({6})}, kLarge},
      {"conv2d depthwise", FN(conv2d(a, b, {}, {.padding = 1, .groups = 4})), {four, real({4, 1, 3, 3})}},
      {"conv2d multiplier", FN(conv2d(a, b, {}, {.stride = 2, .groups = 4})), {four, real({8, 1, 2, 2})}},
      {"conv2d unbatched", FN(conv2d(a, b, c)), {real({C, H, W}), filter, real({K})}},
      {"conv2d fixed input", FN(conv2d(a, b)), {constant(x), filter}},
      {"conv2d fixed filter", FN(conv2d(a, b)), {x, constant(filter)}},
  };
}

}  // namespace reel::testing
