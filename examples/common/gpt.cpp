#include "common/gpt.h"

#include <reel/core.h>

namespace reel::examples {

Gpt::Gpt(const GptSizes& sizes)
    : embed_(sizes.vocabulary, sizes.width),
      position_(0.02 * randn({sizes.context, sizes.width})),
      head_(nn::LayerNorm{sizes.width}, nn::Linear{sizes.width, sizes.vocabulary}) {
  nn::init::normal_(embed_.weight, 0, 0.02);
  const nn::TransformerLayerOptions options{.dim_feedforward = 4 * sizes.width,
                                            .dropout = sizes.dropout,
                                            .activation = nn::GELU{GeluApproximation::tanh},
                                            .batch_first = true,
                                            .norm_first = true};
  for (std::int64_t i = 0; i < sizes.layers; ++i) blocks_.emplace_back(sizes.width, sizes.heads, options);
}

Tensor Gpt::operator()(const Tensor& tokens) const {
  Tensor x = embed_(tokens) + position_.narrow(0, 0, tokens.size(1));
  for (const auto& block : blocks_) x = block(x, {.is_causal = true});
  return head_(x);
}

void Gpt::fields(nn::Fields& field) {
  field("embed", embed_);
  field("position", position_);
  field("blocks", blocks_);
  field("head", head_);
}

}  // namespace reel::examples
