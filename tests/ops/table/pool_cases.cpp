#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> pool_cases() {
  const Input x = real({N, C, H, W});
  const Input plane = real({N, 1, H, W});
  const Input unbatched = real({2, H, W});
  return {
      {"max_pool2d", FN(max_pool2d(a, 2)), {x}, kLarge | kExtreme},
      {"max_pool2d deep", FN(max_pool2d(a, 2)), {real({N, K, 4, 4})}, kLarge},
      {"max_pool2d overlap", FN(max_pool2d(a, 3, {.stride = 2, .padding = 1})), {x}, kLarge | kExtreme},
      {"max_pool2d negative", FN(max_pool2d(-a, 2, {.padding = 1})), {positive({N, 1, H, W})}},
      {"max_pool2d ceil", FN(max_pool2d(a, {2, 4}, {.ceil_mode = true})), {x}},
      {"max_pool2d ceil padded", FN(max_pool2d(a, 2, {.padding = 1, .ceil_mode = true})), {plane}},
      {"max_pool2d gaps", FN(max_pool2d(a, {1, 2}, {.stride = Size2{2, 3}})), {plane}},
      {"max_pool2d ties", FN(max_pool2d(a - detach(a), 2, {.stride = 1})), {plane}, kKinked},
      {"max_pool2d unbatched", FN(max_pool2d(a, 2)), {unbatched}},
      {"avg_pool2d", FN(avg_pool2d(a, 2)), {x}, kLarge | kExtreme},
      {"avg_pool2d overlap", FN(avg_pool2d(a, 3, {.stride = 2, .padding = 1})), {x}, kLarge},
      {"avg_pool2d inside", FN(avg_pool2d(a, 3, {.stride = 1, .padding = 1, .count_include_pad = false})), {plane}},
      {"avg_pool2d ceil", FN(avg_pool2d(a, {2, 4}, {.ceil_mode = true})), {x}},
      {"avg_pool2d ceil padded", FN(avg_pool2d(a, 3, {.stride = 2, .padding = 1, .ceil_mode = true})), {plane}},
      {"avg_pool2d ceil inside", FN(avg_pool2d(a, 3, {2, 1, true, false})), {plane}},
      {"avg_pool2d unbatched", FN(avg_pool2d(a, {3, 2})), {unbatched}},
      {"adaptive_max_pool2d", FN(adaptive_max_pool2d(a, {3, 4})), {x}, kLarge | kExtreme},
      {"adaptive_max_pool2d global", FN(adaptive_max_pool2d(a, 1)), {plane}},
      {"adaptive_max_pool2d larger", FN(adaptive_max_pool2d(a, {4, 5})), {real({2, 3, 2})}},
      {"adaptive_avg_pool2d", FN(adaptive_avg_pool2d(a, {3, 4})), {x}, kLarge},
      {"adaptive_avg_pool2d global", FN(adaptive_avg_pool2d(a, 1)), {real({N, K, 4, 4})}, kLarge},
      {"adaptive_avg_pool2d divisible", FN(adaptive_avg_pool2d(a, {2, 3})), {real({N, 2, 4, 6})}},
      {"adaptive_avg_pool2d larger", FN(adaptive_avg_pool2d(a, {4, 5})), {real({2, 3, 2})}},
  };
}

}  // namespace reel::testing
