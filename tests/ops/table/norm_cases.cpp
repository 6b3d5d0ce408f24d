#include <numeric>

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

Tensor moved_statistics(const Tensor& x, const Tensor& mean, const Tensor& variance, bool by_instance) {
  const Tensor both = stack({mean, variance});
  if (by_instance) {
    instance_norm(x, both[0], both[1], {}, {}, {.momentum = 0.25});
  } else {
    batch_norm(x, both[0], both[1], {}, {}, {.training = true, .momentum = 0.25});
  }
  return both;
}

std::vector<OpCase> batch_norm_cases() {
  const Input image = real({N, C, H, W});
  const Input channel = real({C});
  const Input means = constant(channel);
  const Input variances = constant(positive({C}));
  return {
      {"batch_norm", FN(train(a, b, c)), {image, channel, channel}, kLarge | kTimed},
      {"batch_norm deep", FN(train(a, b, c)), {real({N, K, 2, W}), real({K}), real({K})}, kLarge},
      {"batch_norm no affine", FN(train(a)), {real({N, C, 2, 3})}},
      {"batch_norm weight only", FN(train(a, b)), {real({N, C, 2, 3}), channel}},
      {"batch_norm bias only", FN(train(a, {}, b)), {real({N, C, 2, 3}), channel}},
      {"batch_norm rank 2", FN(train(a, b, c)), {real({L, C}), channel, channel}, kLarge},
      {"batch_norm features", FN(train(a, b, c)), {real({R, D}), real({D}), real({D})}, kLarge | kTimed},
      {"batch_norm rank 3", FN(train(a, b, c)), {real({N, C, D}), channel, channel}, kTimed},
      {"batch_norm rank 5", FN(train(a, b, c)), {real({N, C, 2, 2, 2}), channel, channel}},
      {"batch_norm per activation",
       FN(batch_norm(a, {}, {}, b, c, {.training = true, .per_activation = true})),
       {real({4, C, 2, 3}), real({C, 2, 3}), real({C, 2, 3})}},
      {"batch_norm layer", FN(as_layer(arguments, true)), {image, means, variances, channel, channel}, kLarge},
      {"batch_norm layer eval", FN(as_layer(arguments, false)), {image, means, variances, channel, channel}, kLarge},
      {"batch_norm eval", FN(batch_norm(a, b, c, d, e)), {real({R, C}), means, variances, channel, channel}},
      {"batch_norm eval image", FN(batch_norm(a, b, c, d, e)), {image, means, variances, channel, channel}, kTimed},
      {"batch_norm eval no affine", FN(batch_norm(a, b, c)), {real({N, C, D}), means, variances}},
      {"batch_norm statistics", FN(moved_statistics(a, b, c, false)), {constant(image), means, variances}, kLarge},
  };
}

std::vector<OpCase> sample_norm_cases() {
  const Input x = real({R, D});
  const Input row = real({D});
  const Input image = real({N, C, H, W});
  const Input channel = real({C});
  const Input means = constant(channel);
  const Input variances = constant(positive({C}));
  return {
      {"layer_norm", FN(layer_norm(a, b.shape(), b, c)), {x, row, row}, kLarge | kExtreme | kTimed},
      {"layer_norm tokens", FN(layer_norm(a, {24}, b, c, {.eps = 0.01})), {real({N, W, 24}), real({24}), real({24})}},
      {"layer_norm no bias", FN(layer_norm(a, b.shape(), b)), {x, row}},
      {"layer_norm no affine", FN(layer_norm(a, {a.size(1)})), {x}, kLarge},
      {"layer_norm image", FN(layer_norm(a, b.shape(), b, c)), {real({N, C, 2, W}), real({C, 2, W}), real({C, 2, W})}},
      {"layer_norm long", FN(layer_norm(a, b.shape(), b, {}, {.eps = 0.01})), {real({L}), real({L})}, kLarge},
      {"rms_norm", FN(rms_norm(a, b.shape(), b, {1e-6})), {x, row}, kLarge | kExtreme | kTimed},
      {"rms_norm no affine", FN(rms_norm(a, {a.size(1), 2}, {}, {0.01})), {real({N, C, 2})}},

      // As many groups as the channels allow, up to 32.
      {"group_norm", FN(group_norm(a, std::gcd(a.size(1), 32L), b, c)), {image, channel, channel}, kLarge | kTimed},
      {"group_norm pairs",
       FN(group_norm(a, 3, b, c, {.eps = 0.01})),
       {real({N, 6, 2, W}), real({6}), real({6})},
       kLarge},
      {"group_norm sequence", FN(group_norm(a, 1, b, c)), {real({N, C, D}), channel, channel}, kLarge | kTimed},
      {"group_norm rank 2", FN(group_norm(a, 2, b, c)), {real({R, 8}), real({8}), real({8})}},
      {"group_norm no affine", FN(group_norm(a, 2)), {real({N, 4, 2, 2, 3})}},

      {"instance_norm", FN(instance_norm(a)), {image}, kLarge | kTimed},
      {"instance_norm affine",
       FN(instance_norm(a, {}, {}, b, c, {.eps = 0.01})),
       {real({2, C, D}), channel, channel},
       kLarge},
      {"instance_norm eval",
       FN(instance_norm(a, b, c, d, e, {.use_input_stats = false})),
       {real({2, C, D}), means, variances, channel, channel}},
      {"instance_norm statistics",
       FN(moved_statistics(a, b, c, true)),
       {constant(real({2, C, H, W})), means, variances},
       kLarge},

      {"local_response_norm", FN(local_response_norm(a, 5, {.alpha = 0.5})), {image}, kLarge | kTimed},
      {"local_response_norm even", FN(local_response_norm(a, 4, {1, 0.5, 2})), {real({N, 6, D})}},
      {"local_response_norm wide", FN(local_response_norm(a, 17, {2, 1.5, 1})), {real({N, K, 2, 1, 2})}},
  };
}

std::vector<OpCase> softmax_cases() {
  const Input x = real({R, D});
  return {
      {"softmax", FN(softmax(a, -1)), {x}, kLarge | kExtreme | kTimed},
      {"softmax rows", FN(softmax(a, 0)), {x}, kLarge | kTimed},
      {"softmax channels", FN(softmax(a, 1)), {real({N, C, 2, W})}, kLarge},
      {"softmax long", FN(softmax(a, 0)), {real({L})}, kLarge | kTimed},
      {"log_softmax", FN(log_softmax(a, 1)), {x}, kLarge | kExtreme | kTimed},
      {"log_softmax middle", FN(log_softmax(a, -2)), {real({N, C, D})}, kTimed},
  };
}

}  // namespace

std::vector<OpCase> norm_cases() {
  std::vector<OpCase> cases = batch_norm_cases();
  for (const auto& more : {sample_norm_cases(), softmax_cases()}) cases.insert(cases.end(), more.begin(), more.end());
  return cases;
}

}  // namespace reel::testing
