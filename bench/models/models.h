#pragma once

#include <reel/nn.h>

#include <cstdint>

// The benchmark's own models, as peers/models.py defines them.
namespace reel::bench {

/// torchvision's, for 1,000 classes.
nn::Sequential mobilenet_v2();

/// From colour images to the logits of each pixel, through widths of 21, 42, 84 and 168.
nn::Sequential unet(std::int64_t classes);

/// From noise [N, noise_width, 1, 1] to colour images of 64 x 64.
nn::Sequential dcgan_generator(std::int64_t noise_width);
/// From such images to one logit each, [N].
nn::Sequential dcgan_discriminator();

/// ViT-Tiny for colour images of 32 x 32: 64 patches and a class token.
nn::Sequential vit(std::int64_t classes);

/// Six residual blocks of RMS norm and SiLU gating, both spelled out in small ops.
nn::Sequential gated_mlp(std::int64_t features, std::int64_t classes);

/// Two bidirectional GRU layers, from frames [T, N, features] to log-probabilities [T, N, classes].
nn::Sequential gru_transcriber(std::int64_t features, std::int64_t classes);

}  // namespace reel::bench
