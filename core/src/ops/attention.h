#pragma once

#include <reel/internal/op.h>

// Operands are [batch, heads, length, width]; keys and values may have fewer heads. The bias is [batch or 1, heads or
// 1, queries, keys], and may hide every key from a query, whose output is then zero and whose log-sum-exp is +inf.
namespace reel::ops {

/// In 16 bits, rows are aligned to this many elements, and widths are multiples of it.
constexpr std::int64_t kAttentionPack = 8;

/// From a bool or floating mask [batch, heads, queries, keys] to a bias, with rows padded to `width`.
///
/// Softmax ignores a shift, so each row's highest entry is moved to 0. A row that is all -1e9 then does not round the
/// scores away.
struct AttentionBias {
  std::int64_t width;
  DType dtype;
  bool is_causal;
  std::array<std::uint8_t, 6> unused{};

  static const char* name() { return "attention_bias"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
  static void vjp(Backward& pass);
};

/// (query, key, value[, bias][, seed]) to the output. In 16 bits, where a library may do the backward pass, the scores'
/// log-sum-exp is a second result.
struct Attention {
  Real scale;
  /// Only a library can drop weights: its masks, which follow from the seed, are its secret.
  Real dropout_p;
  bool is_causal;
  bool has_bias;
  std::array<std::uint8_t, 6> unused{};

  static const char* name() { return "attention"; }
  static ResultSpecs infer(Inputs inputs);
  static Saved saves(Positions /*needed*/) { return {.inputs = {0, 1, 2, 3, 4}, .results = {0, 1}}; }
  void vjp(Backward& pass) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;

  [[nodiscard]] std::size_t input_count() const { return 3 + (has_bias ? 1 : 0) + (dropout_p > 0 ? 1 : 0); }
};

/// The forward op's inputs, its results and the output's gradient, to the gradients of query, key and value, and if
/// wanted that of the scores.
struct AttentionBackward {
  Attention forward;
  bool wants_scores;
  std::array<std::uint8_t, 7> unused{};

  static const char* name() { return "attention_backward"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
};

/// `op`'s weights before dropout, in ordinary ops and at least f32. `bias` may be undefined.
Tensor plain_attention_weights(const Attention& op, const Tensor& query, const Tensor& key, const Tensor& bias);

/// Keys or values with each head repeated, to make `heads`.
Tensor with_heads(const Tensor& x, std::int64_t heads);

}  // namespace reel::ops
