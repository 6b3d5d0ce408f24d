#pragma once

#include <reel/nn/activations.h>
#include <reel/nn/attention.h>
#include <reel/nn/clone.h>
#include <reel/nn/dropout.h>
#include <reel/nn/norm.h>

#include <functional>
#include <optional>
#include <vector>

namespace reel::nn {

struct TransformerLayerOptions {
  std::int64_t dim_feedforward = 2048;
  double dropout = 0.1;
  std::function<Tensor(const Tensor&)> activation = ReLU{};
  double layer_norm_eps = 1e-5;
  bool batch_first = false;
  /// Normalizes the input of each branch, and not the sum after it.
  bool norm_first = false;
  bool bias = true;
};

namespace detail {

/// What encoder and decoder layers share.
class TransformerLayer {
 public:
  MultiheadAttention self_attn;
  Linear linear1;
  Linear linear2;
  Dropout dropout;

 protected:
  TransformerLayer(std::int64_t d_model, std::int64_t nhead, const TransformerLayerOptions& options);

  using Branch = std::function<Tensor(const Tensor&)>;
  [[nodiscard]] Tensor residual(const Tensor& x, const LayerNorm& norm, const Branch& branch) const;
  [[nodiscard]] Tensor attend_to_self(const Tensor& x, const LayerNorm& norm, const AttentionMasks& masks) const;
  [[nodiscard]] Tensor feed_forward(const Tensor& x, const LayerNorm& norm) const;
  /// All but `self_attn`, which PyTorch lists before a decoder's other attention.
  void feed_forward_fields(Fields& field);

 private:
  TransformerLayerOptions options_;
};

void require_layers(std::int64_t num_layers);

}  // namespace detail

class TransformerEncoderLayer : public detail::TransformerLayer {
 public:
  TransformerEncoderLayer(std::int64_t d_model, std::int64_t nhead, const TransformerLayerOptions& options = {});

  Tensor operator()(const Tensor& src, const AttentionMasks& masks = {}) const;
  void fields(Fields& field);

  LayerNorm norm1;
  LayerNorm norm2;
};

class TransformerDecoderLayer : public detail::TransformerLayer {
 public:
  TransformerDecoderLayer(std::int64_t d_model, std::int64_t nhead, const TransformerLayerOptions& options = {});

  Tensor operator()(const Tensor& tgt, const Tensor& memory, const AttentionMasks& tgt_masks = {},
                    const AttentionMasks& memory_masks = {}) const;
  void fields(Fields& field);

  MultiheadAttention multihead_attn;
  LayerNorm norm1;
  LayerNorm norm2;
  LayerNorm norm3;
};

namespace detail {

template <class Layer>
class TransformerStack : MoveOnly {
 public:
  /// As in PyTorch, every layer starts as a copy of `layer`.
  TransformerStack(const Layer& layer, std::int64_t num_layers, std::optional<LayerNorm> last_norm = {})
      : norm(std::move(last_norm)) {
    require_layers(num_layers);
    while (std::ssize(layers) < num_layers) layers.push_back(clone(layer));
  }

  void fields(Fields& field) {
    field("layers", layers);
    field("norm", norm);
  }

  std::vector<Layer> layers;
  std::optional<LayerNorm> norm;

 protected:
  template <class... Arguments>
  [[nodiscard]] Tensor run(Tensor x, const Arguments&... arguments) const {
    for (const Layer& layer : layers) x = layer(x, arguments...);
    return norm ? (*norm)(x) : x;
  }
};

}  // namespace detail

class TransformerEncoder : public detail::TransformerStack<TransformerEncoderLayer> {
 public:
  using TransformerStack::TransformerStack;

  Tensor operator()(const Tensor& src, const AttentionMasks& masks = {}) const { return run(src, masks); }
};

class TransformerDecoder : public detail::TransformerStack<TransformerDecoderLayer> {
 public:
  using TransformerStack::TransformerStack;

  Tensor operator()(const Tensor& tgt, const Tensor& memory, const AttentionMasks& tgt_masks = {},
                    const AttentionMasks& memory_masks = {}) const {
    return run(tgt, memory, tgt_masks, memory_masks);
  }
};

struct TransformerOptions {
  std::int64_t num_encoder_layers = 6;
  std::int64_t num_decoder_layers = 6;
  TransformerLayerOptions layer{};
};

struct TransformerMasks {
  AttentionMasks src{};
  AttentionMasks tgt{};
  AttentionMasks memory{};
};

/// An encoder and a decoder, each with a last norm. Matrices start by Xavier's rule.
class Transformer {
 public:
  Transformer(std::int64_t d_model, std::int64_t nhead, const TransformerOptions& options = {});

  Tensor operator()(const Tensor& src, const Tensor& tgt, const TransformerMasks& masks = {}) const;
  void fields(Fields& field);

  TransformerEncoder encoder;
  TransformerDecoder decoder;
};

}  // namespace reel::nn
