#include <reel/core.h>

#include "models.h"

namespace reel::bench {
namespace {

constexpr std::int64_t kWidth = 192, kHeads = 3, kLayers = 12, kPatch = 4, kTokens = 65;

struct PatchEmbedding {
  nn::Conv2d project{3, kWidth, kPatch, {.stride = kPatch}};
  nn::Parameter class_token{zeros({1, 1, kWidth})};
  nn::Parameter position{0.02 * randn({kTokens, kWidth})};

  Tensor operator()(const Tensor& images) const {
    const Tensor patches = project(images).flatten(2).transpose(1, 2);
    return cat({class_token.expand({images.size(0), -1, -1}), patches}, 1) + position;
  }
};

Tensor first_token(const Tensor& tokens) { return tokens.select(1, 0); }

}  // namespace

nn::Sequential vit(std::int64_t classes) {
  const nn::TransformerLayerOptions options{
      .dim_feedforward = 4 * kWidth, .dropout = 0, .activation = nn::GELU{}, .batch_first = true, .norm_first = true};
  nn::Sequential blocks;
  for (std::int64_t i = 0; i < kLayers; ++i) blocks.push_back(nn::TransformerEncoderLayer{kWidth, kHeads, options});
  return {PatchEmbedding{}, std::move(blocks), first_token, nn::LayerNorm{kWidth}, nn::Linear{kWidth, classes}};
}

}  // namespace reel::bench
