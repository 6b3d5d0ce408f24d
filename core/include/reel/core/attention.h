#pragma once

#include <reel/core/tensor.h>

#include <optional>

namespace reel {

struct AttentionOptions {
  /// Broadcasts to [..., queries, keys]. It is bool, and true where a query may see a key, or is added to the scores.
  Tensor attn_mask{};
  double dropout_p = 0;
  /// Query i sees only the keys up to i. It may be combined with a mask.
  bool is_causal = false;
  /// Multiplies the scores. By default, one over the root of the queries' width.
  std::optional<double> scale{};
  /// Lets each head (dimension -3) of the keys and values serve a group of consecutive query heads.
  bool enable_gqa = false;
};

/// softmax(query key^T scale + mask) value, for query [..., queries, width], key [..., keys, width] and value
/// [..., keys, any width], whose leading dimensions broadcast. A query that sees no key gives zeros.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options = {});

/// The [..., queries, keys] weights that attention gives the values, after any dropout.
Tensor attention_weights(const Tensor& query, const Tensor& key, const AttentionOptions& options = {});

}  // namespace reel
