#include "ops/table/rows.h"

namespace reel::testing {
namespace {

Tensor attend(const Arguments& inputs, const AttentionOptions& options = {}) {
  return scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], options);
}

}  // namespace

std::vector<OpCase> attention_cases() {
  // K is the width of a head, H the number of queries and W that of keys.
  const Input query = real({N, C, H, K});
  const Input key = real({N, C, W, K});
  const Input few = real({N, 2, 3, 8});
  const Input more = real({N, 2, 4, 8});
  return {
      {"attention", FN(attend(arguments)), {query, key, key}, kLarge | kTimed},
      {"attention causal", FN(attend(arguments, {.is_causal = true})), {query, query, query}, kLarge | kTimed},
      {"attention causal wide", FN(attend(arguments, {.is_causal = true})), {few, more, more}},
      {"attention causal tall", FN(attend(arguments, {.is_causal = true})), {more, few, few}},
      {"attention scale", FN(attend(arguments, {.scale = -0.3})), {few, more, real({N, 2, 4, 3})}},
      {"attention mask", FN(attend(arguments, {.attn_mask = d})), {query, key, key, mask({H, W})}, kLarge | kTimed},
      {"attention padding",
       FN(attend(arguments, {.attn_mask = d})),
       {query, key, key, mask({N, 1, 1, W})},
       kLarge | kTimed},
      {"attention blind rows", FN(attend(arguments, {.attn_mask = d})), {few, more, more, mask({N, 2, 3, 1})}},
      {"attention mask causal",
       FN(attend(arguments, {.attn_mask = d, .is_causal = true})),
       {more, more, more, mask({N, 1, 1, 4})}},
      {"attention bias", FN(attend(arguments, {.attn_mask = d})), {few, more, more, constant(real({2, 3, 4}))}},
      {"attention learned bias",
       FN(attend(arguments, {.attn_mask = d})),
       {query, key, key, real({1, C, H, W})},
       kLarge | kTimed},
      {"attention grouped",
       FN(attend(arguments, {.enable_gqa = true})),
       {real({N, 4, H, K}), real({N, 2, W, K}), real({N, 2, W, K})},
       kLarge | kTimed},
      {"attention one query", FN(attend(arguments)), {real({N, 2, 1, 8}), more, more}},
      {"attention no keys", FN(attend(arguments)), {real({2, 3, 4}), real({2, R, 4}), real({2, R, 4})}},
      {"attention matrices", FN(attend(arguments)), {real({R, 4}), real({5, 4}), real({5, 2})}},
      {"attention broadcast",
       FN(attend(arguments, {.attn_mask = d})),
       {real({2, 1, 2, 3, 4}), real({2, 1, 5, 4}), real({5, 3}), real({2, 1, 1, 5})}},
      {"attention weights", FN(attention_weights(a, b, {.is_causal = true})), {few, more}},
  };
}

}  // namespace reel::testing
