#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> einsum_cases() {
  const Input x = real({R, D});
  const Input box = real({N, C, D});
  return {
      {"einsum product", FN(einsum("ik,kj->ij", {a, b})), {x, real({D, K})}, kLarge | kIntegers | kTimed},
      {"einsum scores",
       FN(einsum("bhqd,bhkd->bhqk", {a, b})),
       {real({N, C, H, 4}), real({N, C, W, 4})},
       kLarge | kTimed},
      {"einsum implicit", FN(einsum("ba,Ab", {a, b})), {x, real({K, R})}},
      {"einsum transpose", FN(einsum("ij->ji", {a})), {x}},
      {"einsum sum", FN(einsum("ijk->j", {a})), {box}, kIntegers},
      {"einsum trace", FN(einsum("ii", {a})), {real({D, D})}},
      {"einsum diagonal", FN(einsum("iji->ij", {a})), {real({3, N, 3})}},
      {"einsum outer", FN(einsum("i,j->ij", {a, b})), {real({R}), real({D})}},
      {"einsum rows", FN(einsum("ij,ij->i", {a, b})), {x, x}, kLarge | kTimed},
      {"einsum ellipsis", FN(einsum("...ij,...jk->...ik", {a, b})), {real({N, 1, 2, K}), real({C, K, 2})}},
      {"einsum ellipsis summed", FN(einsum("i...j, j -> i", {a, b})), {real({2, N, 2, K}), real({K})}},
      {"einsum size 1", FN(einsum("ij,jk->ik", {a, b})), {real({R, 1}), real({D, 2})}},
      {"einsum bilinear",
       FN(einsum("bi,oij,bj->bo", {a, b, c})),
       {real({N, C}), real({2, C, K}), real({N, K})},
       kLarge},
      {"einsum scalar", FN(einsum(",i->i", {a, b})), {real({}), real({R})}},
  };
}

}  // namespace reel::testing
