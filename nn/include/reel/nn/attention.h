#pragma once

#include <reel/nn/linear.h>

#include <optional>

namespace reel::nn {

struct MultiheadAttentionOptions {
  double dropout = 0;
  bool bias = true;
  /// Appends a learned key and value to every sequence.
  bool add_bias_kv = false;
  /// Appends a key and a value of zeros.
  bool add_zero_attn = false;
  /// The widths of the keys and values, if not `embed_dim`.
  std::optional<std::int64_t> kdim{};
  std::optional<std::int64_t> vdim{};
  bool batch_first = false;
};

/// As in PyTorch's layers, and unlike in `scaled_dot_product_attention`, a bool mask is true where a key is hidden.
/// A floating one is added to the scores.
struct AttentionMasks {
  /// [batch, keys]
  Tensor key_padding_mask{};
  /// [queries, keys] or [batch * heads, queries, keys]
  Tensor attn_mask{};
  /// Hides from each query the keys after it. This needs no `attn_mask`, and is faster without one.
  bool is_causal = false;
};

struct Attended {
  Tensor output;
  /// [batch, heads, queries, keys]
  Tensor weights;
};

/// Sequences are [length, batch, width], or [batch, length, width] if `batch_first`, or [length, width].
class MultiheadAttention : detail::MoveOnly {
 public:
  MultiheadAttention(std::int64_t embed_dim, std::int64_t num_heads, const MultiheadAttentionOptions& options = {});

  Tensor operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                    const AttentionMasks& masks = {}) const;
  /// The same, unfused, with each head's weights.
  [[nodiscard]] Attended with_weights(const Tensor& query, const Tensor& key, const Tensor& value,
                                      const AttentionMasks& masks = {}) const;
  void fields(Fields& field);

  /// The projections of query, key and value, stacked. Where their widths differ, the next three stand in for it.
  Parameter in_proj_weight;
  Parameter q_proj_weight;
  Parameter k_proj_weight;
  Parameter v_proj_weight;
  Parameter in_proj_bias;
  Parameter bias_k;
  Parameter bias_v;
  Linear out_proj;
  Mode mode;

 private:
  struct Heads;

  void check(const Tensor& query, const Tensor& key, const Tensor& value) const;
  [[nodiscard]] Heads split_heads(const Tensor& query, const Tensor& key, const Tensor& value,
                                  const AttentionMasks& masks) const;
  [[nodiscard]] Tensor join_heads(const Tensor& heads, int rank) const;

  std::int64_t embed_dim_;
  std::int64_t num_heads_;
  MultiheadAttentionOptions options_;
};

}  // namespace reel::nn
