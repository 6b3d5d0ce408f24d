#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> reduce_cases() {
  const Input x = real({R, D});
  const Input image = real({N, C, H, W});
  // A lone sum of mixed signs may cancel, which leaves no scale to judge its rounding by.
  const Input line = positive({L});
  return {
      {"sum", FN(sum(a)), {line}, kLarge | kExtreme | kIntegers},
      {"sum 0-d", FN(sum(a)), {real({})}},
      {"sum rows", FN(sum(a, 0)), {x}, kLarge | kIntegers},
      {"sum columns", FN(sum(a, -1, {.keepdim = true})), {x}, kLarge | kExtreme},
      {"sum long rows", FN(sum(a, 1)), {positive({3, L})}, kLarge},
      {"sum long columns", FN(sum(a, 0)), {positive({L, 3})}, kLarge},
      {"sum short rows", FN(sum(a, 1)), {real({L, 3})}, kLarge},
      {"sum per channel", FN(sum(a, {0, 2, 3})), {image}, kLarge},
      {"sum middle", FN(sum(a, {2, 1}, {.keepdim = true})), {image}, kLarge},
      {"sum size 1", FN(sum(a, 1)), {real({R, 1, D})}},
      {"sum_to_size", FN(sum_to_size(a, {a.size(1), 1, a.size(3)})), {image}},
      {"mean", FN(mean(a)), {positive({R, D})}, kLarge},
      {"mean rows", FN(mean(a, 0)), {x}, kExtreme},
      {"mean per image", FN(mean(a, {-2, -1}, {.keepdim = true})), {image}, kLarge},
      {"var", FN(var(a)), {line}, kLarge},
      {"var columns", FN(var(a, 1, {.keepdim = true})), {x}, kExtreme},
      {"var biased", FN(var(a, {0, 2, 3}, {.correction = 0})), {image}, kLarge},
      {"amax", FN(amax(a)), {real({L})}, kLarge | kExtreme | kIntegers},
      {"amax columns", FN(amax(a, 1)), {x}, kLarge | kExtreme},
      {"amax several", FN(amax(a, {0, 2}, {.keepdim = true})), {image}},
      {"amax ties", FN(amax(cat({a, detach(a), a}, 1), 1)), {x}, kKinked},
      {"amin", FN(amin(a)), {x}, kIntegers},
      {"amin rows", FN(amin(a, 0)), {x}, kLarge | kExtreme},
      {"max values", FN(max(a, 1).values), {x}, kExtreme | kIntegers},
      {"max indices", FN(max(a, 0, {.keepdim = true}).indices), {x}},
      {"min values", FN(min(a, -3, {.keepdim = true}).values), {image}},
      {"argmax", FN(argmax(a)), {real({L})}, kLarge | kExtreme},
      {"argmax columns", FN(argmax(a, 1)), {x}, kLarge | kExtreme | kIntegers},
      {"argmax several", FN(argmax(a, {1, 3})), {image}, kLarge},
      {"argmin", FN(argmin(a)), {image}, kIntegers},
      {"argmin rows", FN(argmin(a, 0, {.keepdim = true})), {x}, kLarge | kExtreme},
      {"logsumexp", FN(logsumexp(a)), {line}, kLarge},
      {"logsumexp columns", FN(logsumexp(a, 1)), {x}, kExtreme},
      {"logsumexp several", FN(logsumexp(a, {0, 3}, {.keepdim = true})), {image}},
      {"any", FN(any(a > 1.9)), {real({L})}, kLarge},
      {"any rows", FN(any(a, 0)), {mask({R, D})}},
      {"all", FN(all(a)), {x}, kExtreme},
      {"all columns", FN(all(a > -1.99, 1, {.keepdim = true})), {x}, kLarge},
  };
}

}  // namespace reel::testing
