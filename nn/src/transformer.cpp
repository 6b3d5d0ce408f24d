#include <reel/core/pointwise.h>
#include <reel/internal/fail.h>
#include <reel/nn/init.h>
#include <reel/nn/transformer.h>

#include "layer_support.h"

namespace reel::nn {
namespace {

MultiheadAttention attention_for(std::int64_t d_model, std::int64_t nhead, const TransformerLayerOptions& options) {
  return {d_model, nhead, {.dropout = options.dropout, .bias = options.bias, .batch_first = options.batch_first}};
}

LayerNorm norm_for(std::int64_t d_model, const TransformerLayerOptions& options) {
  return LayerNorm{d_model, {.eps = options.layer_norm_eps, .bias = options.bias}};
}

std::int64_t checked_feedforward(const TransformerLayerOptions& options) {
  detail::require_at_least("Transformer", "dim_feedforward", options.dim_feedforward, 1);
  if (!options.activation) fail("Transformer: the activation is empty");
  return options.dim_feedforward;
}

}  // namespace

namespace detail {

void require_layers(std::int64_t num_layers) { require_at_least("Transformer", "num_layers", num_layers, 1); }

TransformerLayer::TransformerLayer(std::int64_t d_model, std::int64_t nhead, const TransformerLayerOptions& options)
    : self_attn(attention_for(d_model, nhead, options)),
      linear1(d_model, checked_feedforward(options), {.bias = options.bias}),
      linear2(options.dim_feedforward, d_model, {.bias = options.bias}),
      dropout(options.dropout),
      options_(options) {}

Tensor TransformerLayer::residual(const Tensor& x, const LayerNorm& norm, const Branch& branch) const {
  return options_.norm_first ? x + dropout(branch(norm(x))) : norm(x + dropout(branch(x)));
}

Tensor TransformerLayer::attend_to_self(const Tensor& x, const LayerNorm& norm, const AttentionMasks& masks) const {
  return residual(x, norm, [&](const Tensor& input) { return self_attn(input, input, input, masks); });
}

Tensor TransformerLayer::feed_forward(const Tensor& x, const LayerNorm& norm) const {
  return residual(x, norm, [&](const Tensor& input) { return linear2(dropout(options_.activation(linear1(input)))); });
}

void TransformerLayer::feed_forward_fields(Fields& field) {
  field("linear1", linear1);
  field("linear2", linear2);
  field("dropout", dropout);
  field.ignore(options_);
}

}  // namespace detail

TransformerEncoderLayer::TransformerEncoderLayer(std::int64_t d_model, std::int64_t nhead,
                                                 const TransformerLayerOptions& options)
    : TransformerLayer(d_model, nhead, options), norm1(norm_for(d_model, options)), norm2(norm_for(d_model, options)) {}

Tensor TransformerEncoderLayer::operator()(const Tensor& src, const AttentionMasks& masks) const {
  return feed_forward(attend_to_self(src, norm1, masks), norm2);
}

void TransformerEncoderLayer::fields(Fields& field) {
  field("self_attn", self_attn);
  feed_forward_fields(field);
  field("norm1", norm1);
  field("norm2", norm2);
}

TransformerDecoderLayer::TransformerDecoderLayer(std::int64_t d_model, std::int64_t nhead,
                                                 const TransformerLayerOptions& options)
    : TransformerLayer(d_model, nhead, options),
      multihead_attn(attention_for(d_model, nhead, options)),
      norm1(norm_for(d_model, options)),
      norm2(norm_for(d_model, options)),
      norm3(norm_for(d_model, options)) {}

Tensor TransformerDecoderLayer::operator()(const Tensor& tgt, const Tensor& memory, const AttentionMasks& tgt_masks,
                                           const AttentionMasks& memory_masks) const {
  const auto attend_to_memory = [&](const Tensor& x) { return multihead_attn(x, memory, memory, memory_masks); };
  return feed_forward(residual(attend_to_self(tgt, norm1, tgt_masks), norm2, attend_to_memory), norm3);
}

void TransformerDecoderLayer::fields(Fields& field) {
  field("self_attn", self_attn);
  field("multihead_attn", multihead_attn);
  feed_forward_fields(field);
  field("norm1", norm1);
  field("norm2", norm2);
  field("norm3", norm3);
}

Transformer::Transformer(std::int64_t d_model, std::int64_t nhead, const TransformerOptions& options)
    : encoder({d_model, nhead, options.layer}, options.num_encoder_layers, norm_for(d_model, options.layer)),
      decoder({d_model, nhead, options.layer}, options.num_decoder_layers, norm_for(d_model, options.layer)) {
  for (const ParameterRef& parameter : parameters(*this)) {
    if (parameter.dim() > 1) init::xavier_uniform_(parameter);
  }
}

Tensor Transformer::operator()(const Tensor& src, const Tensor& tgt, const TransformerMasks& masks) const {
  return decoder(tgt, encoder(src, masks.src), masks.tgt, masks.memory);
}

void Transformer::fields(Fields& field) {
  field("encoder", encoder);
  field("decoder", decoder);
}

}  // namespace reel::nn
