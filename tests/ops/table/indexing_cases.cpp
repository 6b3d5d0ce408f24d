#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> indexing_cases() {
  using enum ScatterReduction;
  const Input x = real({R, D});
  const Input box = real({N, C, D});
  const Input columns = below(D, {R, D});
  const Input rows = below(R, {R});
  return {
      {"gather", FN(gather(a, 1, b)), {x, below(D, {R, 8})}, kLarge | kIntegers},
      {"gather all", FN(gather(a, 1, b)), {x, columns}, kTimed},
      {"gather rows", FN(gather(a, 0, b)), {real({4, D}), below(4, {R, D})}, kLarge},
      {"gather part", FN(gather(a, -2, b.to(DType::i32))), {box, below(C, {N, 4, 2})}},
      {"index_select", FN(index_select(a, 0, b)), {real({4, D}), below(4, {R})}, kLarge | kIntegers},
      {"index_select rows", FN(index_select(a, 0, b)), {x, rows}, kTimed},
      {"index_select columns", FN(index_select(a, 1, b)), {x, below(D, {D})}, kTimed},
      {"index_select last", FN(index_select(a, -1, b.to(DType::i32))), {x, below(D, {8})}},
      {"index_select images", FN(index_select(a, 0, b)), {real({4, C, H, 2}), below(4, {N})}, kLarge},
      {"scatter", FN(scatter(a, 1, b, c)), {x, columns, x}, kLarge | kIntegers | kTimed},
      {"scatter part", FN(scatter(a, 1, b, c)), {box, below(C, {N, 2, 3}), real({N, 4, 4})}},
      {"scatter value", FN(scatter(a, 1, b, 2)), {x, below(D, {R, 2})}, kIntegers | kTimed},
      {"scatter one", FN(scatter(a, 1, b, c)), {x, below(D, {R, 4}), real({})}},
      {"scatter long", FN(scatter(a, 1, b, c)), {real({2, L}), below(L, {2, L}), real({2, L})}, kLarge},
      {"scatter_add", FN(scatter_add(a, 1, b, c)), {x, columns, x}, kLarge | kIntegers | kTimed},
      {"scatter_add part", FN(scatter_add(a, 0, b, c)), {real({3, D}), below(3, {R, 2}), real({R, 2})}},
      {"scatter amax", FN(scatter_reduce(a, 1, b, c, amax)), {x, columns, x}, kExtreme | kIntegers | kTimed},
      {"scatter amin", FN(scatter_reduce(a, 1, b, c, amin, {.include_self = false})), {x, columns, x}, kIntegers},
      {"scatter mean", FN(scatter_reduce(a, 1, b, c, mean)), {x, columns, x}, kLarge | kTimed},
      {"scatter mean of others", FN(scatter_reduce(a, 1, b, c, mean, {.include_self = false})), {x, columns, x}},
      {"scatter sum of others", FN(scatter_reduce(a, 1, b, c, sum, {.include_self = false})), {x, columns, x}},
      {"index_copy", FN(index_copy(a, 0, b, c)), {x, rows, x}, kLarge | kIntegers | kTimed},
      {"index_add", FN(index_add(a, 0, b, c)), {x, rows, x}, kLarge | kIntegers | kTimed},
      {"index_add columns", FN(index_add(a, -1, b, c)), {x, below(D, {8}), real({R, 8})}},
      {"index_fill", FN(index_fill(a, 1, b, 3)), {x, below(D, {2})}, kIntegers | kTimed},
      {"index", FN(index(a, {b})), {x, below(R, {R, 1})}, kLarge | kIntegers | kTimed},
      {"index pairs", FN(index(a, {b, c})), {x, below(R, {L}), below(D, {L})}, kLarge | kTimed},
      {"index from the end", FN(index(a, {{}, b - 3, -1 - c})), {box, below(3, {2, 1}), below(D, {3})}},
      {"index apart", FN(index(a, {b, {}, c})), {real({2, C, D}), below(2, {4}), below(D, {4})}},
      {"index mask", FN(index(a, {b})), {box, mask({N, C})}, kReads},
      {"index mask and indices", FN(index(a, {b, c})), {x, mask({R}), below(D, {2, 1})}, kReads},
      {"index_put", FN(index_put(a, {{}, b}, c)), {real({R, 9}), below(9, {2}), real({R, 1})}},
      {"index_put mask", FN(index_put(a, {b}, 7)), {box, mask({N, C})}, kIntegers},
      {"index_put adding",
       FN(index_put(a, {b, {}, c}, d, {.accumulate = true})),
       {real({2, C, D}), below(2, {6}), below(D, {6}), real({6, C})}},
      {"index_put adding rows", FN(index_put(a, {b}, c, {.accumulate = true})), {x, rows, x}, kTimed},
      {"masked_select", FN(masked_select(a, b)), {x, mask({R, D})}, kLarge | kIntegers | kTimed | kReads},
      {"masked_select broadcast", FN(masked_select(a, b)), {real({D}), mask({R, 1})}, kReads},
      {"nonzero", FN(reel::nonzero(a)), {mask({R, D})}, kLarge | kTimed | kReads},
      {"nonzero values", FN(reel::nonzero(floor(a))), {box}, kReads},
  };
}

}  // namespace reel::testing
