#include <reel/core/attention.h>
#include <reel/core/creation.h>
#include <reel/core/matmul.h>
#include <reel/core/pad.h>
#include <reel/core/pointwise.h>
#include <reel/core/rearrange.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/nn/attention.h>
#include <reel/nn/init.h>

#include <array>
#include <cmath>

#include "layer_support.h"

namespace reel::nn {
namespace {

constexpr const char* kName = "MultiheadAttention";

std::int64_t checked_width(std::int64_t embed_dim, std::int64_t num_heads) {
  detail::require_at_least(kName, "embed_dim", embed_dim, 1);
  detail::require_at_least(kName, "num_heads", num_heads, 1);
  if (embed_dim % num_heads != 0) fail("{}: num_heads {} does not divide embed_dim {}", kName, num_heads, embed_dim);
  return embed_dim;
}

Parameter initialized(const Shape& shape, void (*initialize)(const Tensor&, double)) {
  const Tensor values = empty(shape);
  initialize(values, 1);
  return Parameter{values};
}

Tensor additive(const char* name, const Tensor& mask) {
  if (mask.dtype() == DType::boolean) return where(mask, -INFINITY, 0.0);
  if (!is_floating(mask.dtype())) {
    fail("{}: {} {} is {}, but must be bool or floating", kName, name, mask.shape(), mask.dtype());
  }
  return mask;
}

/// What `masks` add to `scores`, which are [batch, heads, queries, keys]. Undefined if nothing.
Tensor bias_of(const AttentionMasks& masks, const Shape& scores, bool is_batched) {
  Tensor bias;
  if (const Tensor& mask = masks.attn_mask; mask.defined()) {
    const Shape shared{scores[2], scores[3]};
    const Shape separate{scores[0] * scores[1], scores[2], scores[3]};
    if (mask.shape() != shared && mask.shape() != separate) {
      fail("{}: attn_mask is {}, but must be {} or {}", kName, mask.shape(), shared, separate);
    }
    bias = additive("attn_mask", mask.dim() == 2 ? mask : mask.reshape(scores));
  }
  if (const Tensor& mask = masks.key_padding_mask; mask.defined()) {
    const Shape wanted = is_batched ? Shape{scores[0], scores[3]} : Shape{scores[3]};
    if (mask.shape() != wanted) fail("{}: key_padding_mask is {}, but must be {}", kName, mask.shape(), wanted);
    const Tensor padding = additive("key_padding_mask", mask.reshape({scores[0], 1, 1, scores[3]}));
    bias = bias.defined() ? bias + padding : padding;
  }
  return bias;
}

}  // namespace

/// Each is [batch, heads, length, width].
struct MultiheadAttention::Heads {
  Tensor query;
  Tensor key;
  Tensor value;
  AttentionOptions options{};

  /// Adds a position that every query sees.
  void append(const Tensor& last_key, const Tensor& last_value) {
    Tensor& bias = options.attn_mask;
    if (std::exchange(options.is_causal, false)) {
      const Tensor causal = triu(full({query.size(2), key.size(2)}, -INFINITY, {.device = key.device()}), 1);
      bias = bias.defined() ? bias + causal : causal;
    }
    if (bias.defined()) bias = pad(bias, {0, 1});
    const Shape shape{key.size(0), key.size(1), 1, key.size(3)};
    key = cat({key, last_key.to(key.dtype()).expand(shape)}, 2);
    value = cat({value, last_value.to(value.dtype()).expand(shape)}, 2);
  }
};

MultiheadAttention::MultiheadAttention(std::int64_t embed_dim, std::int64_t num_heads,
                                       const MultiheadAttentionOptions& options)
    : out_proj(checked_width(embed_dim, num_heads), embed_dim, {.bias = options.bias}),
      embed_dim_(embed_dim),
      num_heads_(num_heads),
      options_(options) {
  const std::int64_t kdim = options.kdim.value_or(embed_dim);
  const std::int64_t vdim = options.vdim.value_or(embed_dim);
  detail::require_at_least(kName, "kdim", kdim, 1);
  detail::require_at_least(kName, "vdim", vdim, 1);
  detail::require_fraction(kName, "dropout", options.dropout);
  if (kdim == embed_dim && vdim == embed_dim) {
    in_proj_weight = initialized({3 * embed_dim, embed_dim}, init::xavier_uniform_);
  } else {
    q_proj_weight = initialized({embed_dim, embed_dim}, init::xavier_uniform_);
    k_proj_weight = initialized({embed_dim, kdim}, init::xavier_uniform_);
    v_proj_weight = initialized({embed_dim, vdim}, init::xavier_uniform_);
  }
  if (options.bias) {
    in_proj_bias = Parameter{zeros({3 * embed_dim})};
    init::zeros_(out_proj.bias);
  }
  if (options.add_bias_kv) {
    bias_k = initialized({1, 1, embed_dim}, init::xavier_normal_);
    bias_v = initialized({1, 1, embed_dim}, init::xavier_normal_);
  }
}

void MultiheadAttention::check(const Tensor& query, const Tensor& key, const Tensor& value) const {
  require_floating(kName, "query", query);
  require_floating(kName, "key", key);
  require_floating(kName, "value", value);
  const std::int64_t kdim = options_.kdim.value_or(embed_dim_);
  const std::int64_t vdim = options_.vdim.value_or(embed_dim_);
  const int rank = query.dim();
  const int batch_dim = options_.batch_first ? 0 : 1;
  if ((rank == 2 || rank == 3) && key.dim() == rank && value.dim() == rank && query.size(-1) == embed_dim_ &&
      key.size(-1) == kdim && value.size(-1) == vdim && key.size(0) == value.size(0) &&
      key.size(-2) == value.size(-2) && (rank == 2 || query.size(batch_dim) == key.size(batch_dim))) {
    return;
  }
  const auto wanted = [&](const char* length, std::int64_t width) {
    return options_.batch_first ? fmt::format("[batch, {}, {}]", length, width)
                                : fmt::format("[{}, batch, {}]", length, width);
  };
  fail("{}: query {}, key {} and value {} must be {}, {} and {}, or all without the batch", kName, query.shape(),
       key.shape(), value.shape(), wanted("queries", embed_dim_), wanted("keys", kdim), wanted("keys", vdim));
}

MultiheadAttention::Heads MultiheadAttention::split_heads(const Tensor& query, const Tensor& key, const Tensor& value,
                                                          const AttentionMasks& masks) const {
  check(query, key, value);
  const std::array inputs{query, key, value};
  const std::array<Tensor, 3> separate{q_proj_weight, k_proj_weight, v_proj_weight};
  const bool is_stacked = in_proj_weight.defined();
  std::array<Tensor, 3> parts;
  // Neighbours that are one tensor, as in self-attention, share one product.
  for (std::int64_t first = 0, end = 1; first < 3; first = end++) {
    while (is_stacked && end < 3 && inputs[end].id() == inputs[first].id()) ++end;
    const auto rows = [&](const Tensor& x) {
      return x.defined() && end - first < 3 ? x.slice(0, first * embed_dim_, end * embed_dim_) : x;
    };
    Tensor projected = linear(inputs[first], is_stacked ? rows(in_proj_weight) : separate[first], rows(in_proj_bias));
    projected = query.dim() == 2       ? projected.unsqueeze(0)
                : options_.batch_first ? projected
                                       : projected.transpose(0, 1);
    projected = projected.unflatten(2, {end - first, num_heads_, embed_dim_ / num_heads_});
    for (std::int64_t i = first; i < end; ++i) {
      parts[i] = (end - first == 1 ? projected.squeeze(2) : projected.select(2, i - first)).transpose(1, 2);
    }
  }

  Heads heads{parts[0], parts[1], parts[2]};
  const Shape scores{parts[0].size(0), num_heads_, parts[0].size(2), parts[1].size(2)};
  heads.options = {.attn_mask = bias_of(masks, scores, query.dim() == 3),
                   .dropout_p = mode.training ? options_.dropout : 0,
                   .is_causal = masks.is_causal};
  if (options_.add_bias_kv) heads.append(bias_k.reshape({num_heads_, 1, -1}), bias_v.reshape({num_heads_, 1, -1}));
  if (options_.add_zero_attn) {
    const Tensor zero = zeros({}, options_of(heads.key));
    heads.append(zero, zero);
  }
  return heads;
}

Tensor MultiheadAttention::join_heads(const Tensor& heads, int rank) const {
  const bool is_length_first = rank == 3 && !options_.batch_first;
  const Tensor joined = (is_length_first ? heads.permute({2, 0, 1, 3}) : heads.transpose(1, 2)).flatten(2);
  return out_proj(rank == 2 ? joined.squeeze(0) : joined);
}

Tensor MultiheadAttention::operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                                      const AttentionMasks& masks) const {
  const Heads heads = split_heads(query, key, value, masks);
  return join_heads(scaled_dot_product_attention(heads.query, heads.key, heads.value, heads.options), query.dim());
}

Attended MultiheadAttention::with_weights(const Tensor& query, const Tensor& key, const Tensor& value,
                                          const AttentionMasks& masks) const {
  const Heads heads = split_heads(query, key, value, masks);
  const Tensor weights = attention_weights(heads.query, heads.key, heads.options);
  return {join_heads(matmul(weights, heads.value), query.dim()), query.dim() == 2 ? weights.squeeze(0) : weights};
}

void MultiheadAttention::fields(Fields& field) {
  field("in_proj_weight", in_proj_weight);
  field("q_proj_weight", q_proj_weight);
  field("k_proj_weight", k_proj_weight);
  field("v_proj_weight", v_proj_weight);
  field("in_proj_bias", in_proj_bias);
  field("bias_k", bias_k);
  field("bias_v", bias_v);
  field("out_proj", out_proj);
  field("mode", mode);
  field("embed_dim", embed_dim_);
  field("num_heads", num_heads_);
  field.ignore(options_);
}

}  // namespace reel::nn
