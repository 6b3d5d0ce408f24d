#include <cmath>

#include "ops/table/rows.h"

namespace reel::testing {
namespace {

template <class Pair>
Tensor stacked(const Pair& pair) {
  const auto& [first, second] = pair;
  return stack({first, second});
}

}  // namespace

std::vector<OpCase> reduce_cases() {
  const Input x = real({R, D});
  const Input image = real({N, C, H, W});
  // A lone sum of mixed signs may cancel, which leaves no scale to judge its rounding by.
  const Input line = positive({L});
  return {
      {"sum", FN(sum(a)), {line}, kLarge | kExtreme | kIntegers | kTimed},
      {"sum 0-d", FN(sum(a)), {real({})}},
      {"sum rows", FN(sum(a, 0)), {x}, kLarge | kIntegers | kTimed},
      {"sum columns", FN(sum(a, -1, {.keepdim = true})), {x}, kLarge | kExtreme | kTimed},
      {"sum long rows", FN(sum(a, 1)), {positive({3, L})}, kLarge},
      {"argmax long rows", FN(argmax(a, 1)), {real({3, L})}, kLarge},
      {"var long rows", FN(var(a, 1)), {real({3, L})}, kLarge},
      {"sum long columns", FN(sum(a, 0)), {positive({L, 3})}, kLarge},
      {"sum short rows", FN(sum(a, 1)), {real({L, 3})}, kLarge | kTimed},
      {"sum per channel", FN(sum(a, {0, 2, 3})), {image}, kLarge | kTimed},
      {"sum middle", FN(sum(a, {2, 1}, {.keepdim = true})), {image}, kLarge},
      {"sum size 1", FN(sum(a, 1)), {real({R, 1, D})}},
      {"sum_to_size", FN(sum_to_size(a, {a.size(1), 1, a.size(3)})), {image}},
      {"mean", FN(mean(a)), {positive({R, D})}, kLarge | kTimed},
      {"mean rows", FN(mean(a, 0)), {x}, kExtreme},
      {"mean per image", FN(mean(a, {-2, -1}, {.keepdim = true})), {image}, kLarge | kTimed},
      {"var", FN(var(a)), {line}, kLarge | kTimed},
      {"var columns", FN(var(a, 1, {.keepdim = true})), {x}, kExtreme | kTimed},
      {"var biased", FN(var(a, {0, 2, 3}, {.correction = 0})), {image}, kLarge | kTimed},
      {"amax", FN(amax(a)), {real({L})}, kLarge | kExtreme | kIntegers},
      {"amax columns", FN(amax(a, 1)), {x}, kLarge | kExtreme | kTimed},
      {"amax several", FN(amax(a, {0, 2}, {.keepdim = true})), {image}},
      {"amax ties", FN(amax(cat({a, detach(a), a}, 1), 1)), {x}, kKinked},
      {"amin", FN(amin(a)), {x}, kIntegers},
      {"amin rows", FN(amin(a, 0)), {x}, kLarge | kExtreme},
      {"max values", FN(max(a, 1).values), {x}, kExtreme | kIntegers | kTimed},
      {"max indices", FN(max(a, 0, {.keepdim = true}).indices), {x}},
      {"min values", FN(min(a, -3, {.keepdim = true}).values), {image}},
      {"argmax", FN(argmax(a)), {real({L})}, kLarge | kExtreme},
      {"argmax columns", FN(argmax(a, 1)), {x}, kLarge | kExtreme | kIntegers | kTimed},
      {"argmax several", FN(argmax(a, {1, 3})), {image}, kLarge},
      {"argmin", FN(argmin(a)), {image}, kIntegers},
      {"argmin rows", FN(argmin(a, 0, {.keepdim = true})), {x}, kLarge | kExtreme},
      {"logsumexp", FN(logsumexp(a)), {line}, kLarge},
      {"logsumexp columns", FN(logsumexp(a, 1)), {x}, kExtreme | kTimed},
      {"logsumexp several", FN(logsumexp(a, {0, 3}, {.keepdim = true})), {image}},
      {"any", FN(any(a > 1.9)), {real({L})}, kLarge},
      {"any rows", FN(any(a, 0)), {mask({R, D})}},
      {"all", FN(all(a)), {x}, kExtreme},
      {"all columns", FN(all(a > -1.99, 1, {.keepdim = true})), {x}, kLarge},
      {"prod", FN(prod(a)), {positive({2, 3})}, kExtreme | kIntegers},
      {"prod columns", FN(prod(a, 1)), {real({R, 5})}, kLarge | kTimed},
      {"prod several", FN(prod(a, {0, 2}, {.keepdim = true})), {real({2, R, 3})}},
      {"prod zeros", FN(prod(a - detach(a) * (a > 0.5), 1)), {real({8, 3})}, kKinked},
      {"var rows", FN(var(a, 0)), {x}, kLarge | kTimed},
      {"var_mean", FN(stacked(var_mean(a, {2, 3}))), {image}, kLarge},
      {"var_mean mean", FN(var_mean(a, 0).mean), {x}},
      {"stddev", FN(stddev(a, 1)), {x}, kExtreme | kTimed},
      {"stddev_mean", FN(stacked(stddev_mean(a, 0, {.correction = 0}))), {x}},
      {"norm", FN(norm(a)), {real({L})}, kLarge | kExtreme | kTimed},
      {"norm columns", FN(norm(a, 1, {.keepdim = true})), {x}, kLarge | kTimed},
      {"norm 0", FN(norm(a * (a > 0), 1, {.p = 0})), {constant(x)}},
      {"norm 1", FN(norm(a, 0, {.p = 1})), {x}, kExtreme},
      {"norm 3", FN(norm(a, {0, 2}, {.p = 3})), {image}},
      {"norm -1.5", FN(norm(a, 1, {.p = -1.5})), {nonzero({R, D})}},
      {"norm inf", FN(norm(a, 1, {.p = INFINITY})), {x}, kExtreme | kTimed},
      {"norm -inf", FN(norm(a, 0, {.p = -INFINITY})), {x}},
      {"normalize rows", FN(normalize(a)), {x}, kLarge | kTimed},
      {"normalize 1", FN(normalize(a, {.p = 1, .dim = {0, 2}})), {image}},
      {"cosine_similarity", FN(cosine_similarity(a, b)), {x, x}, kLarge | kTimed},
      {"cosine_similarity broadcast", FN(cosine_similarity(a, b, {.dim = 0})), {x, real({R, 1})}, kLarge},
      {"count_nonzero", FN(count_nonzero(floor(a), 1)), {x}, kLarge | kExtreme | kIntegers},
      {"all of mask", FN(all(a, 1)), {mask({R, D})}, kTimed},
  };
}

}  // namespace reel::testing
