#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> pool_cases() {
  const Input x = real({N, C, H, W});
  const Input plane = real({N, 1, H, W});
  const Input unbatched = real({2, H, W});
  const Input signal = real({N, C, W});
  const Input volume = real({N, 2, 3, 4, 3});
  return {
      {"max_pool2d", FN(max_pool2d(a, 2)), {x}, kLarge | kExtreme | kTimed},
      {"max_pool2d deep", FN(max_pool2d(a, 2)), {real({N, K, 4, 4})}, kLarge},
      {"max_pool2d overlap", FN(max_pool2d(a, 3, {.stride = 2, .padding = 1})), {x}, kLarge | kExtreme | kTimed},
      {"max_pool2d negative", FN(max_pool2d(-a, 2, {.padding = 1})), {positive({N, 1, H, W})}},
      {"max_pool2d ceil", FN(max_pool2d(a, {2, 4}, {.ceil_mode = true})), {x}},
      {"max_pool2d ceil padded", FN(max_pool2d(a, 2, {.padding = 1, .ceil_mode = true})), {plane}},
      {"max_pool2d gaps", FN(max_pool2d(a, {1, 2}, {.stride = {2, 3}})), {plane}},
      {"max_pool2d ties", FN(max_pool2d(a - detach(a), 2, {.stride = 1})), {plane}, kKinked},
      {"max_pool2d unbatched", FN(max_pool2d(a, 2)), {unbatched}},
      {"avg_pool2d", FN(avg_pool2d(a, 2)), {x}, kLarge | kExtreme | kTimed},
      {"avg_pool2d overlap", FN(avg_pool2d(a, 3, {.stride = 2, .padding = 1})), {x}, kLarge | kTimed},
      {"avg_pool2d inside", FN(avg_pool2d(a, 3, {.stride = 1, .padding = 1, .count_include_pad = false})), {plane}},
      {"avg_pool2d ceil", FN(avg_pool2d(a, {2, 4}, {.ceil_mode = true})), {x}},
      {"avg_pool2d ceil padded", FN(avg_pool2d(a, 3, {.stride = 2, .padding = 1, .ceil_mode = true})), {plane}},
      {"avg_pool2d ceil inside", FN(avg_pool2d(a, 3, {2, 1, true, false})), {plane}},
      {"avg_pool2d unbatched", FN(avg_pool2d(a, {3, 2})), {unbatched}},
      {"adaptive_max_pool2d", FN(adaptive_max_pool2d(a, {3, 4})), {x}, kLarge | kExtreme | kTimed},
      {"adaptive_max_pool2d global", FN(adaptive_max_pool2d(a, 1)), {plane}},
      {"adaptive_max_pool2d larger", FN(adaptive_max_pool2d(a, {4, 5})), {real({2, 3, 2})}},
      {"adaptive_avg_pool2d", FN(adaptive_avg_pool2d(a, {3, 4})), {x}, kLarge | kTimed},
      {"adaptive_avg_pool2d global", FN(adaptive_avg_pool2d(a, 1)), {real({N, K, 4, 4})}, kLarge},
      {"adaptive_avg_pool2d divisible", FN(adaptive_avg_pool2d(a, {2, 3})), {real({N, 2, 4, 6})}},
      {"adaptive_avg_pool2d larger", FN(adaptive_avg_pool2d(a, {4, 5})), {real({2, 3, 2})}},
      {"adaptive_avg_pool2d image", FN(adaptive_avg_pool2d(a, 1)), {x}, kLarge | kTimed},
      {"adaptive_max_pool2d image", FN(adaptive_max_pool2d(a, 1)), {x}, kLarge | kExtreme},
      {"max_pool2d dilated", FN(max_pool2d(a, {2, 3}, {.stride = 1, .padding = 1, .dilation = 2})), {plane}},
      {"max_pool2d with indices", FN(max_pool2d_with_indices(a, 3, {.stride = 2}).values), {x}, kTimed},
      {"max_pool2d indices", FN(max_pool2d_with_indices(a, 3, {2, 1, 1, true}).indices), {x}},
      {"max_unpool2d",
       FN(max_unpool2d(b, max_pool2d_with_indices(a, 2).indices, 2, {.output_size = {5, 6}})),
       {constant(real({N, C, 5, 6})), real({N, C, 2, 3})}},
      {"avg_pool2d divisor", FN(avg_pool2d(a, 2, {.ceil_mode = true, .divisor_override = 3})), {plane}},
      {"max_pool1d", FN(max_pool1d(a, 3, {.stride = 2, .padding = 1})), {signal}, kLarge | kExtreme | kTimed},
      {"max_pool3d", FN(max_pool3d(a, 2)), {real({N, C, 2, H, W})}, kTimed},
      {"max_pool3d overlap", FN(max_pool3d(a, {2, 3, 2}, {1, 1, {1, 1, 2}, true})), {volume}, kLarge | kExtreme},
      {"avg_pool1d", FN(avg_pool1d(a, 3, {2, 1, true, false})), {signal}, kLarge},
      {"avg_pool3d", FN(avg_pool3d(a, 2)), {real({N, C, 2, H, W})}, kTimed},
      {"avg_pool3d overlap", FN(avg_pool3d(a, 3, {.stride = {1, 2, 2}, .padding = 1})), {volume}, kLarge},
      {"adaptive_max_pool1d", FN(adaptive_max_pool1d(a, 4)), {signal}},
      {"adaptive_max_pool3d indices", FN(adaptive_max_pool3d_with_indices(a, {2, 3, 1}).indices), {volume}},
      {"adaptive_avg_pool1d", FN(adaptive_avg_pool1d(a, 4)), {signal}},
      {"adaptive_avg_pool3d", FN(adaptive_avg_pool3d(a, {2, 3, 4})), {volume}},
      {"probabilistic_max_pool2d hidden",
       FN(probabilistic_max_pool2d(a, {2, 3}, b).hidden),
       {real({N, 2, 4, 6}), real({N, 2, 2, 2})},
       kLarge},
      {"probabilistic_max_pool1d pooled",
       FN(probabilistic_max_pool1d(a, 3, b).pooled),
       {real({N, C, 6}), real({C, 1})}},
      {"stochastic_pool2d mean",
       FN(stochastic_pool2d(a, 3, {.stride = 2, .training = false})),
       {positive({N, C, H, W})},
       kLarge},
  };
}

}  // namespace reel::testing
