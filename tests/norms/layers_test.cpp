#include <reel/autograd.h>
#include <reel/nn.h>

#include <reel/optim.h>
#include <cmath>

#include <set>
#include <string>

#include "support/testing.h"

namespace reel::testing {
namespace {

using Names = std::set<std::string>;

template <class Model>
Names keys_of(const Model& model) {
  Names keys;
  for (const auto& entry : nn::state_dict(model)) keys.insert(entry.first);
  return keys;
}

DEVICE_TEST("norm layers have PyTorch's checkpoint keys") {
  const Names affine{"weight", "bias"};
  const Names statistics{"running_mean", "running_var", "num_batches_tracked"};
  CHECK(keys_of(nn::LayerNorm{4}) == affine);
  CHECK(keys_of(nn::LayerNorm{4, {.bias = false}}) == Names{"weight"});
  CHECK(keys_of(nn::LayerNorm{4, {.elementwise_affine = false}}).empty());
  CHECK(keys_of(nn::RMSNorm{4}) == Names{"weight"});
  CHECK(keys_of(nn::GroupNorm{2, 4}) == affine);
  CHECK(keys_of(nn::InstanceNorm2d{4}).empty());
  CHECK(keys_of(nn::InstanceNorm1d{4, {.affine = true}}) == affine);
  CHECK(keys_of(nn::InstanceNorm3d{4, {.track_running_stats = true}}) == statistics);
  CHECK(keys_of(nn::BatchNorm1d{4, {.affine = false}}) == statistics);
  CHECK(keys_of(nn::LocalResponseNorm{3}).empty());
}

DEVICE_TEST("norm layers and their clones pass on their options") {
  const Tensor x = randn({3, 4, 2, 5});
  const auto check = [&](auto layer, const Tensor& expected) {
    CHECK_CLOSE(layer(x), expected);
    CHECK_CLOSE(nn::clone(layer)(x), expected);
  };
  check(nn::LayerNorm{{2, 5}, {.eps = 0.5}}, layer_norm(x, {2, 5}, {}, {}, {.eps = 0.5}));
  check(nn::RMSNorm{5, {.eps = 0.5}}, rms_norm(x, {5}, {}, {.eps = 0.5}));
  check(nn::GroupNorm{2, 4, {.eps = 0.5}}, group_norm(x, 2, {}, {}, {.eps = 0.5}));
  check(nn::InstanceNorm2d{4, {.eps = 0.5}}, instance_norm(x, {}, {}, {}, {}, {.eps = 0.5}));
  check(nn::InstanceNorm3d{3}, instance_norm(x.unsqueeze(0)).squeeze(0));
  check(nn::LocalResponseNorm{3, {.alpha = 2}}, local_response_norm(x, 3, {.alpha = 2}));
}

DEVICE_TEST("batch norms of one, two and three dimensions agree") {
  const Tensor x = randn({6, 4, 2, 3, 5});
  const Tensor expected = nn::BatchNorm3d{4}(x);
  CHECK_CLOSE(nn::BatchNorm2d{4}(x.flatten(3)), expected.flatten(3));
  CHECK_CLOSE(nn::BatchNorm1d{4}(x.flatten(2)), expected.flatten(2));
  CHECK_CLOSE(nn::BatchNorm1d{4}(x.transpose(1, -1).flatten(0, 3)), expected.transpose(1, -1).flatten(0, 3));
}

DEVICE_TEST("norms keep the layout of an image, and its type under autocast") {
  const Tensor x = randn({2, 4, 3, 3}, {.dtype = DType::bf16});
  const Autocast scope{DType::bf16};
  for (const Tensor& input : {x, x.channels_last()}) {
    for (const Tensor& y : {nn::BatchNorm2d{4}(input), nn::GroupNorm{2, 4}(input), nn::InstanceNorm2d{4}(input),
                            nn::LocalResponseNorm{3}(input)}) {
      CHECK(y.strides() == input.strides());
      CHECK(y.dtype() == DType::bf16);
    }
  }
  CHECK(nn::LayerNorm{3}(x).dtype() == DType::bf16);
}

MODE_TEST("per-activation batch norm keeps statistics for each element") {
  nn::PerActivationBatchNorm norm{{2, 3, 2}, {.momentum = 1}};
  const auto step = mode([&](const Tensor& x) { return norm(x); });
  Tensor x;
  for (int call = 0; call < kCallsToReplay; ++call) {
    x = randn({8, 2, 3, 2}).channels_last();
    CHECK_CLOSE(step(x), (x - mean(x, 0)) * rsqrt(var(x, 0, {.correction = 0}) + 1e-5));
    CHECK_CLOSE(norm.running_mean, mean(x, 0));
    CHECK_CLOSE(norm.running_var, var(x, 0));
  }
  nn::eval(norm);
  CHECK_CLOSE(step(x), (x - mean(x, 0)) * rsqrt(var(x, 0) + 1e-5));
}

MODE_TEST("instance norm follows the mean of its samples' statistics, and evaluates by them") {
  nn::InstanceNorm1d norm{3, {.momentum = 1, .track_running_stats = true}};
  const auto step = mode([&](const Tensor& x) { return norm(x); });
  Tensor x;
  for (int call = 0; call < kCallsToReplay; ++call) {
    x = randn({4, 3, 9});
    step(x);
    CHECK_CLOSE(norm.running_mean, mean(x, {0, 2}));
    CHECK_CLOSE(norm.running_var, mean(var(x, 2), 0));
  }
  nn::eval(norm);
  CHECK_CLOSE(step(x), (x - norm.running_mean.view({3, 1})) * rsqrt(norm.running_var.view({3, 1}) + 1e-5));
}

MODE_TEST("a frozen batch norm changes nothing in training, and passes gradients on") {
  nn::BatchNorm1d norm{2, {.eps = 0, .frozen = true}};
  norm.running_var.fill_(4);
  nn::train(norm);
  optim::SGD sgd{nn::parameters(norm), {.lr = 1}};
  const auto step = mode([&](const Tensor& x) {
    Tape tape;
    tape.watch(x);
    const Gradients gradients = tape.backward(sum(norm(x)));
    sgd.step(gradients);
    return gradients[x];
  });
  for (int call = 0; call < kCallsToReplay; ++call) CHECK_CLOSE(step(randn({5, 2})), full({5, 2}, 0.5));
  CHECK_SAME(norm.bias, zeros({2}));
  CHECK_SAME(norm.running_mean, zeros({2}));
  CHECK(norm.num_batches_tracked.item<int>() == 0);
  CHECK(nn::clone(norm).frozen());

  norm.freeze(false);
  step(randn({5, 2}));
  CHECK_CLOSE(norm.bias, full({2}, -5.));
  CHECK(norm.num_batches_tracked.item<int>() == 1);
}

MODE_TEST("a batch that follows a bad index is not counted") {
  const nn::BatchNorm1d norm{2};
  const Tensor table = randn({4, 2});
  const auto step = mode([&](const Tensor& rows) { return norm(index_select(table, 0, rows)); });
  for (int call = 0; call < kCallsToReplay; ++call) step(tensor({0, 1, 2}));
  CHECK_ERROR(step(tensor({0, 1, 9})), "out of range");
  CHECK(norm.num_batches_tracked.item<int>() == kCallsToReplay);
}

DEVICE_TEST("norms name what does not fit") {
  const Tensor x = ones({2, 6, 3});
  CHECK_ERROR(layer_norm(x, {6}), "layer_norm: input [2, 6, 3] must end in normalized_shape [6]");
  CHECK_ERROR(layer_norm(x, {1, 2, 6, 3}), "must end in normalized_shape [1, 2, 6, 3]");
  CHECK_ERROR(layer_norm(x, {}), "layer_norm: normalized_shape is []");
  CHECK_ERROR(layer_norm(x, {6, 3}, ones({18})), "needs a weight of shape [6, 3], but got [18]");
  CHECK_ERROR(layer_norm(x, {3}, {}, ones({3}, {.dtype = DType::f64})), "is f32, but bias is f64");
  CHECK_ERROR(layer_norm(x.to(DType::i64), {3}), "layer_norm: input [2, 6, 3] is i64");
  CHECK_ERROR(rms_norm(x, {3}, {}, {.eps = -1}), "rms_norm: eps is -1");
  CHECK_ERROR(group_norm(x, 4), "group_norm: input [2, 6, 3] has 6 channels, which 4 groups do not divide");
  CHECK_ERROR(group_norm(x, 0), "group_norm: num_groups is 0");
  CHECK_ERROR(group_norm(ones({6}), 2), "group_norm: input [6] must be [N, C, ...]");
  CHECK_ERROR(instance_norm(ones({2, 6, 1})), "instance_norm: input [2, 6, 1] has one value per channel");
  CHECK_ERROR(instance_norm(x, {}, {}, {}, {}, {.use_input_stats = false}),
              "instance_norm: running_mean and running_var");
  CHECK_ERROR(instance_norm(x, {}, {}, {}, {}, {.momentum = 2}), "instance_norm: momentum is 2");
  CHECK_ERROR(batch_norm(x, {}, {}, ones({6}), {}, {.training = true, .per_activation = true}),
              "weight of shape [6, 3]");
  CHECK_ERROR(local_response_norm(ones({2, 6}), 3), "local_response_norm: input [2, 6]");
  CHECK_ERROR(local_response_norm(x, 0), "local_response_norm: size is 0");
  CHECK_ERROR(local_response_norm(x, 3, {.beta = NAN}), "local_response_norm: beta is nan");
}

DEVICE_TEST("norm layers name what does not fit") {
  const Tensor x = ones({2, 6, 3});
  CHECK_ERROR(nn::LayerNorm(0), "LayerNorm: normalized_shape is 0");
  CHECK_ERROR(nn::RMSNorm(4, {.eps = -1}), "RMSNorm: eps is -1");
  CHECK_ERROR(nn::GroupNorm(4, 6), "GroupNorm: num_channels is 6, but must be a multiple of num_groups, 4");
  CHECK_ERROR(nn::GroupNorm(2, 4, {.affine = false})(x), "GroupNorm: input [2, 6, 3] must have the shape [N, 4, ...]");
  CHECK_ERROR(nn::BatchNorm1d(3)(x), "BatchNorm1d: input [2, 6, 3] must have the shape [N, 3, L], with or without L");
  CHECK_ERROR(nn::BatchNorm3d(6)(x), "BatchNorm3d: input [2, 6, 3] must have the shape [N, 6, D, H, W]");
  CHECK_ERROR(nn::BatchNorm2d(6, {.track_running_stats = false, .frozen = true}), "needs track_running_stats");
  CHECK_ERROR(nn::PerActivationBatchNorm({6, 4})(x), "input [2, 6, 3] must be a batch of samples [6, 4]");
  CHECK_ERROR(nn::InstanceNorm2d(6)(x), "InstanceNorm2d: input [2, 6, 3] must have the shape [N, 6, H, W]");
  CHECK_ERROR(nn::LocalResponseNorm(0), "LocalResponseNorm: size is 0");
}

}  // namespace
}  // namespace reel::testing
