#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> shape_cases() {
  const Input x = real({R, D});
  const Input box = real({N, C, D});
  const Input image = real({N, C, H, W});
  return {
      {"clone", FN(a.clone()), {x}, kIntegers | kTimed},
      {"contiguous", FN(a.t().contiguous()), {x}, kLarge | kIntegers | kTimed},
      {"channels_last", FN(a.channels_last()), {image}, kLarge | kTimed},
      {"with_layout_of", FN(with_layout_of(a, b.t().spec())), {x, constant(real({D, R}))}},
      {"detach", FN(a * detach(a)), {x}, kKinked},
      {"view", FN(a.contiguous().view({-1, 3, 2})), {real({R, 6})}},
      {"reshape", FN(reshape(a, {a.size(2), a.size(0), a.size(1)})), {box}},
      {"reshape transposed", FN(a.t().reshape({-1})), {x}},
      {"flatten", FN(flatten(a, 1)), {image}, kLarge},
      {"flatten leading", FN(flatten(a, 0, -2)), {box}},
      {"flatten 0-d", FN(flatten(a)), {real({})}},
      {"unflatten", FN(unflatten(a, 1, {2, -1})), {real({R, 6})}},
      {"squeeze", FN(squeeze(a)), {real({1, R, 1, D})}},
      {"squeeze one", FN(squeeze(squeeze(a, -2), 1)), {real({1, R, 1, D})}},
      {"unsqueeze", FN(unsqueeze(unsqueeze(a, 1), -1)), {x}},
      {"permute", FN(permute(a, {2, 0, -2})), {box}},
      {"transpose", FN(transpose(a, 0, -1)), {box}},
      {"t", FN(a.t()), {x}},
      {"expand", FN(expand(a, {2, -1, 4})), {real({R, 1})}},
      {"slice", FN(slice(a, 1, 1, -1)), {x}},
      {"slice step", FN(slice(a, -1, -4, 1000000, 2)), {x}, kLarge},
      {"slice nothing", FN(slice(a, 1, 3, 2)), {x}},
      {"narrow", FN(narrow(a, 1, 1, 2)), {box}},
      {"select", FN(select(a, 1, -1)), {box}},
      {"subscript", FN(a[1][2]), {real({3, 4})}},
      {"overlapping views", FN(a.narrow(1, 0, 3) * a.narrow(1, 1, 3)), {x}},
      {"flip", FN(flip(a, -1)), {x}, kLarge | kIntegers | kTimed},
      {"flip several", FN(flip(a, {0, 2})), {box}},
      {"roll", FN(roll(a, 2, 1)), {x}, kLarge | kTimed},
      {"flip all", FN(flip(a, {0, 1, 2, 3})), {image}, kLarge},
      {"roll back", FN(roll(a, -10, 0)), {x}, kIntegers},
      {"repeat", FN(repeat(a, {2, 1, 3})), {x}, kIntegers | kTimed},
      {"repeat all", FN(repeat(a, {2, 2, 2, 1, 2, 2})), {real({2, 1, N, 2, 1})}},
      {"masked_fill", FN(masked_fill(a, b, 1)), {x, mask({D})}, kIntegers | kTimed},
      {"tril", FN(tril(a)), {x}, kLarge | kIntegers | kTimed},
      {"triu", FN(triu(a, -1)), {box}},
      {"one_hot", FN(one_hot(a, 5)), {below(5, {R, 2})}, kTimed},
      {"cat", FN(cat({a, b, a})), {x, real({2, D})}, kIntegers | kTimed},
      {"cat last", FN(cat({a, b, c}, -1)), {x, real({R, 0}), real({R, 3})}, kLarge | kTimed},
      {"cat channels", FN(cat({a, b}, 1)), {real({N, C, 2, W}), real({N, K, 2, W})}, kLarge | kTimed},
      {"cat rows", FN(cat({a, b})), {x, x}, kLarge},
      {"cat many", FN(cat(std::vector<Tensor>(60, a), 1)), {real({R, 1})}},
      {"stack", FN(stack({a, b})), {x, x}, kIntegers | kTimed},
      {"stack last", FN(stack({a, b, a}, -1)), {x, x}, kTimed},
      {"stack 0-d", FN(stack({a, b})), {real({}), real({})}},
      {"pad", FN(pad(a, {1, 2})), {x}, kIntegers | kTimed},
      {"pad image", FN(pad(a, {0, 1, 2, 0}, -1.5)), {real({N, C, 2, W})}, kLarge},
      {"repeat_interleave", FN(repeat_interleave(a, 2, 0)), {x}, kIntegers | kTimed},
      {"diagonal", FN(diagonal(a, -1, 0)), {real({3, N, 4})}},
      {"split", FN(split(a, 2, 1)[1] * split(a, {2, 3}, 1)[0]), {real({R, 5})}},
      {"chunk", FN(chunk(a, 2)[0] * chunk(a, 2)[1]), {real({4, L})}, kTimed},
      {"unbind", FN(stack(unbind(a, 1))), {real({R, 3, D})}, kTimed},
  };
}

}  // namespace reel::testing
