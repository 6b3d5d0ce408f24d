#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> ordering_cases() {
  const Input x = real({R, D});
  const Input line = real({L});
  const Input box = real({N, C, D});
  return {
      {"cumsum", FN(cumsum(a, 0)), {positive({L})}, kLarge | kExtreme | kIntegers | kTimed},
      {"cumsum rows", FN(cumsum(a, 0)), {x}, kLarge | kTimed},
      {"cumsum columns", FN(cumsum(a, -1)), {x}, kLarge | kIntegers | kTimed},
      {"cumsum short rows", FN(cumsum(a, 1)), {real({L, 3})}, kLarge},
      {"cumsum reverse", FN(cumsum(a, 1, {.reverse = true})), {box}},
      {"cumprod", FN(cumprod(a, 1)), {real({R, 6})}, kLarge | kExtreme | kIntegers | kTimed},
      {"cumprod zeros", FN(cumprod(a - detach(a) * (a > 0.5), 0)), {real({5, D})}, kKinked},
      {"sort", FN(sort(a).values), {line}, kLarge | kExtreme | kIntegers | kTimed},
      {"sort columns", FN(sort(a, -1, {.descending = true}).values), {x}, kLarge | kExtreme | kTimed},
      {"sort rows", FN(sort(a, 0).values), {x}, kTimed},
      {"sort short rows", FN(sort(a).values), {real({L, 3})}, kLarge},
      {"sort indices", FN(sort(a, 1).indices), {box}, kIntegers},
      {"argsort", FN(argsort(a, -1, {.descending = true})), {x}, kLarge | kExtreme | kIntegers | kTimed},
      {"topk", FN(topk(a, 3).values), {x}, kLarge | kExtreme | kIntegers | kTimed},
      {"topk long", FN(topk(a, 5).values), {real({2, L})}, kLarge | kTimed},
      {"topk smallest", FN(topk(a, 2, 1, {.largest = false}).indices), {box}},
      {"searchsorted", FN(searchsorted(sort(a).values, b)), {real({D}), x}, kLarge | kIntegers | kTimed},
      {"searchsorted right", FN(searchsorted(sort(a).values, b, {.right = true})), {x, x}, kIntegers},
  };
}

}  // namespace reel::testing
