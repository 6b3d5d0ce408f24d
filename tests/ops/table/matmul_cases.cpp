#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> matmul_cases() {
  const Input x = real({R, D});
  return {
      {"matmul", FN(matmul(a, b)), {x, real({D, K})}, kLarge | kExtreme | kIntegers | kTimed},
      {"matmul transposed", FN(matmul(a.t(), b.t())), {real({D, R}), real({K, D})}, kLarge | kTimed},
      {"matmul inner", FN(matmul(a, b)), {real({2, R}), real({R, 3})}, kLarge},
      {"matmul gram", FN(matmul(a, a.t())), {x}},
      {"matmul outer", FN(matmul(a, b)), {real({R, 1}), real({1, D})}},
      {"matmul dot", FN(matmul(a, b)), {positive({L}), positive({L})}, kLarge},
      {"matmul matrix vector", FN(matmul(a, b)), {x, real({D})}, kLarge | kTimed},
      {"matmul vector matrix", FN(matmul(a, b)), {real({R}), x}},
      {"matmul batch", FN(matmul(a, b)), {real({N, H, W}), real({N, W, K})}, kLarge | kTimed},
      {"matmul batch matrix", FN(matmul(a, b)), {real({N, C, D}), real({D, K})}, kLarge},
      {"matmul matrix batch", FN(matmul(a, b)), {real({C, D}), real({N, D, K})}, kTimed},
      {"matmul batch vector", FN(matmul(a, b)), {real({N, C, D}), real({D})}},
      {"matmul vector batch", FN(matmul(a, b)), {real({C}), real({N, C, D})}},
      {"matmul broadcast", FN(matmul(a, b)), {real({N, 1, 2, K}), real({C, K, 3})}},
      {"mm", FN(mm(a, b)), {x, real({D, K})}},
      {"bmm", FN(bmm(a, b)), {real({N, H, W}), real({N, W, K})}},
      {"mv", FN(mv(a, b)), {x, real({D})}},
      {"dot", FN(dot(a, b)), {positive({L}), positive({L})}, kTimed},
      {"outer", FN(outer(a, b)), {real({R}), real({D})}, kTimed},
      {"linear", FN(linear(a, b, c)), {x, real({K, D}), real({K})}, kLarge | kTimed},
      {"linear no bias", FN(linear(a, b)), {x, real({K, D})}},
      {"linear vector", FN(linear(a, b, c)), {real({D}), real({K, D}), real({K})}},
      {"linear batch", FN(linear(a, b, c)), {real({N, C, D}), real({K, D}), real({K})}, kLarge},
      {"linear one output", FN(linear(a, b, c)), {x, real({1, D}), real({1})}},
      {"linear inner", FN(linear(a, b, c)), {real({2, R}), real({K, R}), real({K})}},
  };
}

}  // namespace reel::testing
