#include "ops/table/rows.h"

namespace reel::testing {
namespace {

Tensor train(const Tensor& x, const Tensor& weight = {}, const Tensor& bias = {}) {
  return batch_norm(x, {}, {}, weight, bias, {.training = true});
}

/// As a layer calls it under autocast: with running statistics, and with everything but `x` in at least f32.
Tensor as_layer(const Arguments& inputs, bool training) {
  [[maybe_unused]] const auto& [x, mean, variance, weight, bias, f, g, h] = inputs;
  const DType wide = widened(x.dtype());
  return batch_norm(x, mean.to(wide).clone(), variance.to(wide).clone(), weight.to(wide), bias.to(wide),
                    {.training = training, .eps = 0.01});
}

Tensor moved_statistics(const Tensor& x, const Tensor& mean, const Tensor& variance) {
  const Tensor both = stack({mean, variance});
  batch_norm(x, both[0], both[1], {}, {}, {.training = true, .momentum = 0.25});
  return both;
}

}  // namespace

std::vector<OpCase> norm_cases() {
  const Input x = real({R, D});
  const Input image = real({N, C, H, W});
  const Input channel = real({C});
  const Input means = constant(channel);
  const Input variances = constant(positive({C}));
  const Input logit_map = real({N, C, 2, W});
  return {
      {"batch_norm", FN(train(a, b, c)), {image, channel, channel}, kLarge},
      {"batch_norm deep", FN(train(a, b, c)), {real({N, K, 2, W}), real({K}), real({K})}, kLarge},
      {"batch_norm no affine", FN(train(a)), {real({N, C, 2, 3})}},
      {"batch_norm weight only", FN(train(a, b)), {real({N, C, 2, 3}), channel}},
      {"batch_norm bias only", FN(train(a, {}, b)), {real({N, C, 2, 3}), channel}},
      {"batch_norm rank 2", FN(train(a, b, c)), {real({L, C}), channel, channel}, kLarge},
      {"batch_norm rank 3", FN(train(a, b, c)), {real({N, C, D}), channel, channel}},
      {"batch_norm rank 5", FN(train(a, b, c)), {real({N, C, 2, 2, 2}), channel, channel}},
      {"batch_norm layer", FN(as_layer(arguments, true)), {image, means, variances, channel, channel}, kLarge},
      {"batch_norm layer eval", FN(as_layer(arguments, false)), {image, means, variances, channel, channel}, kLarge},
      {"batch_norm eval", FN(batch_norm(a, b, c, d, e)), {real({R, C}), means, variances, channel, channel}},
      {"batch_norm eval no affine", FN(batch_norm(a, b, c)), {real({N, C, D}), means, variances}},
      {"batch_norm statistics", FN(moved_statistics(a, b, c)), {constant(image), means, variances}, kLarge},

      {"softmax", FN(softmax(a, -1)), {x}, kLarge | kExtreme},
      {"softmax rows", FN(softmax(a, 0)), {x}, kLarge},
      {"softmax channels", FN(softmax(a, 1)), {logit_map}, kLarge},
      {"softmax long", FN(softmax(a, 0)), {real({L})}, kLarge},
      {"log_softmax", FN(log_softmax(a, 1)), {x}, kLarge | kExtreme},
      {"log_softmax middle", FN(log_softmax(a, -2)), {real({N, C, D})}},

  };
}

}  // namespace reel::testing
