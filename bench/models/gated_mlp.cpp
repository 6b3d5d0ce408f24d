#include <reel/core.h>

#include "models.h"

namespace reel::bench {
namespace {

constexpr std::int64_t kWidth = 256, kHidden = 688, kBlocks = 6;

struct RmsNorm {
  nn::Parameter gain{ones({kWidth})};

  Tensor operator()(const Tensor& x) const { return x * rsqrt(mean(x * x, -1, {.keepdim = true}) + 1e-6) * gain; }
};

struct GatedBlock {
  RmsNorm norm;
  nn::Linear gate{kWidth, kHidden}, up{kWidth, kHidden}, down{kHidden, kWidth};

  Tensor operator()(const Tensor& x) const {
    const Tensor normed = norm(x);
    const Tensor opening = gate(normed);
    return x + down(opening * sigmoid(opening) * up(normed));
  }
};

}  // namespace

nn::Sequential gated_mlp(std::int64_t features, std::int64_t classes) {
  nn::Sequential blocks;
  for (std::int64_t i = 0; i < kBlocks; ++i) blocks.push_back(GatedBlock{});
  return {nn::Linear{features, kWidth}, std::move(blocks), RmsNorm{}, nn::Linear{kWidth, classes}};
}

}  // namespace reel::bench
