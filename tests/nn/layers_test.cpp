#include <cmath>

#include "helpers.h"

using namespace reel;
using namespace reel::testing;

namespace {

/// Many draws from the uniform distribution in +-bound.
void check_uniform(const Tensor& values, double bound) {
  CHECK(amax(abs(values)).item<double>() <= bound * (1 + 1e-6));
  CHECK(amin(values).item<double>() < -0.9 * bound);
  CHECK(amax(values).item<double>() > 0.9 * bound);
}

}  // namespace

DEVICE_TEST("layers start as PyTorch's do") {
  const nn::Linear fc{25, 400};
  CHECK(fc.weight.shape() == Shape{400, 25});
  CHECK(fc.weight.device() == default_device());
  check_uniform(fc.weight, 0.2);
  check_uniform(fc.bias, 0.2);

  const nn::Conv2d conv{12, 400, {2, 3}, {.groups = 2}};
  CHECK(conv.weight.shape() == Shape{400, 6, 2, 3});
  CHECK(conv.weight.is_channels_last());
  check_uniform(conv.weight, 1.0 / 6);
  check_uniform(conv.bias, 1.0 / 6);

  check_same(nn::state_dict(nn::BatchNorm2d{2}), {{"weight", ones({2})},
                                                  {"bias", zeros({2})},
                                                  {"running_mean", zeros({2})},
                                                  {"running_var", ones({2})},
                                                  {"num_batches_tracked", tensor(0)}});
}

DEVICE_TEST("the seed decides the initial weights") {
  manual_seed(7);
  const nn::Linear first{3, 3}, second{3, 3};
  manual_seed(7);
  CHECK_SAME(nn::Linear(3, 3).weight, first.weight);
  CHECK_FALSE(equal(first.weight, second.weight));
}

DEVICE_TEST("Linear and Conv2d give the values worked by hand") {
  nn::Linear fc{2, 1};
  nn::load_state_dict(fc, {{"weight", tensor({{2.f, 3.f}})}, {"bias", tensor({1.f})}});
  CHECK_CLOSE(fc(tensor({{1.f, 1.f}, {0.f, -1.f}})), tensor({{6.f}, {-2.f}}));

  nn::Conv2d conv{1, 1, {1, 2}, {.bias = false}};
  nn::load_state_dict(conv, {{"weight", tensor({1.f, 10.f}).view({1, 1, 1, 2})}});
  CHECK_CLOSE(conv(tensor({1.f, 2.f, 3.f}).view({1, 1, 1, 3})), tensor({21.f, 32.f}).view({1, 1, 1, 2}));
}

MODE_TEST("BatchNorm2d counts training batches alone") {
  nn::BatchNorm2d bn{2};
  auto step = mode([&](const Tensor& x) { return bn(x); });
  for (int i = 0; i < kCallsToReplay; ++i) step(randn({2, 2, 3, 3}));
  CHECK(bn.num_batches_tracked.item<int>() == kCallsToReplay);

  const NamedTensors trained = snapshot(bn);
  CHECK_ERROR(step(randn({2, 3, 3, 3})), "BatchNorm2d: input [2, 3, 3, 3] must have the shape [N, 2, H, W]");
  CHECK_ERROR(step(randn({2, 2})), "BatchNorm2d: input [2, 2]");
  nn::eval(bn);
  for (int i = 0; i < kCallsToReplay; ++i) step(randn({2, 2, 3, 3}));
  check_same(nn::state_dict(bn), trained);
}

DEVICE_TEST("BatchNorm2d without running statistics uses the batch's in evaluation") {
  nn::BatchNorm2d bn{1, {.affine = false, .track_running_stats = false}};
  nn::eval(bn);
  CHECK(keys(bn).empty());
  CHECK_CLOSE_TOL(bn(tensor({1.f, 3.f}).view({2, 1, 1, 1})).flatten(), tensor({-1.f, 1.f}), 1e-4);
}

MODE_TEST("Dropout follows the mode") {
  nn::Dropout drop{0.75};
  auto step = mode([&](const Tensor& x) { return drop(x); });
  const Tensor x = ones({4096});
  for (int i = 0; i < kCallsToReplay; ++i) {
    nn::train(drop);
    const Tensor y = step(x);
    CHECK(all(logical_or(y == 0, abs(y - 4) < 1e-5)).item<bool>());
    CHECK(std::abs(mean(y).item<double>() - 1) < 0.15);
    nn::eval(drop);
    CHECK_SAME(step(x), x);
  }
}

TEST_CASE("bad sizes and options are named") {
  CHECK_ERROR(nn::Linear(0, 1), "Linear: in_features is 0, but must be at least 1");
  CHECK_ERROR(nn::Linear(1, -2), "Linear: out_features is -2");
  CHECK_ERROR(nn::Conv2d(0, 1, 1), "Conv2d: in_channels is 0");
  CHECK_ERROR(nn::Conv2d(1, 0, 1), "Conv2d: out_channels is 0");
  CHECK_ERROR(nn::Conv2d(1, 1, {3, 0}), "Conv2d: kernel_size is [3, 0]");
  CHECK_ERROR(nn::Conv2d(1, 1, 1, {.stride = 0}), "Conv2d: stride is [0, 0]");
  CHECK_ERROR(nn::Conv2d(1, 1, 1, {.padding = -1}), "Conv2d: padding is [-1, -1]");
  CHECK_ERROR(nn::Conv2d(1, 1, 1, {.dilation = 0}), "Conv2d: dilation is [0, 0]");
  CHECK_ERROR(nn::Conv2d(1, 1, 1, {.groups = 0}), "Conv2d: groups is 0");
  CHECK_ERROR(nn::Conv2d(4, 3, 1, {.groups = 2}), "must divide both in_channels 4 and out_channels 3");
  CHECK_ERROR(nn::BatchNorm2d(0), "BatchNorm2d: num_features is 0");
  CHECK_ERROR(nn::BatchNorm2d(1, {.eps = -1}), "BatchNorm2d: eps is -1");
  CHECK_ERROR(nn::BatchNorm2d(1, {.momentum = 2}), "BatchNorm2d: momentum is 2");
  CHECK_ERROR(nn::Dropout(1.5), "Dropout: p is 1.5, but must be from 0 to 1");
  CHECK_ERROR(nn::Dropout(NAN), "Dropout: p is nan");
  CHECK_ERROR(nn::MaxPool2d(0), "MaxPool2d: kernel_size is [0, 0]");
  CHECK_ERROR(nn::MaxPool2d(2, {.stride = 0}), "MaxPool2d: stride is [0, 0]");
  CHECK_ERROR(nn::AvgPool2d(3, {.padding = 2}), "AvgPool2d: padding is [2, 2], but must be at most half");
  CHECK_ERROR(nn::AdaptiveAvgPool2d(0), "AdaptiveAvgPool2d: output_size is [0, 0]");
  CHECK_ERROR(nn::AdaptiveMaxPool2d(-1), "AdaptiveMaxPool2d: output_size is [-1, -1]");
}

DEVICE_TEST("activation and padding layers call the functions of their names") {
  const Tensor x = 4 * randn({2, 3, 4, 4, 4});
  CHECK_SAME(nn::GLU{2}(x), glu(x, 2));
  CHECK_SAME(nn::Hardsigmoid{}(x), hardsigmoid(x));
  CHECK_SAME(nn::Hardswish{}(x), hardswish(x));
  CHECK_SAME(nn::LogSigmoid{}(x), log_sigmoid(x));
  CHECK_SAME(nn::Mish{}(x), mish(x));
  CHECK_SAME(nn::ReLU6{}(x), relu6(x));
  CHECK_SAME(nn::SELU{}(x), selu(x));

  const auto check_padding = [&](PadMode mode, const auto&... layers) {
    std::size_t dims = 0;
    for (const Tensor& padded : {layers(x)...}) CHECK_SAME(padded, pad(x, Dims::filled(2 * ++dims, 1), {.mode = mode}));
  };
  check_padding(PadMode::constant, nn::ZeroPad1d{1}, nn::ZeroPad2d{1}, nn::ZeroPad3d{1});
  check_padding(PadMode::constant, nn::ConstantPad1d{1, 0}, nn::ConstantPad2d{1, 0}, nn::ConstantPad3d{1, 0});
  check_padding(PadMode::reflect, nn::ReflectionPad1d{1}, nn::ReflectionPad2d{1}, nn::ReflectionPad3d{1});
  check_padding(PadMode::replicate, nn::ReplicationPad1d{1}, nn::ReplicationPad2d{1}, nn::ReplicationPad3d{1});
  check_padding(PadMode::circular, nn::CircularPad1d{1}, nn::CircularPad2d{1}, nn::CircularPad3d{1});
}
