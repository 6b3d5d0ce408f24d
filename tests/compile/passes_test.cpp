// That each pass does its work, and leaves the results as they were.
#include <reel/autograd.h>
#include <reel/nn.h>
#include <reel/optim.h>

#include <cmath>
#include <cstdlib>

#include "planned.h"

namespace reel::testing {
namespace {

DEVICE_TEST("dead and repeated work is dropped") {
  const Tensor x = randn({8, 8});
  const Planned plan([&]() -> Tensors {
    static_cast<void>(matmul(x, exp(x)));
    return {matmul(x, x) - matmul(x, x).t()};
  });
  CHECK(plan.kernels() == "matmul, sub");
}

DEVICE_TEST("work whose result is dropped still reports a bad index") {
  const Tensor x = randn({8});
  const Tensor index = tensor({std::int64_t{3}});
  const auto step = compile([&] { static_cast<void>(index_select(x, 0, index)); });
  for (int call = 0; call < kCallsToReplay; ++call) step();
  index.fill_(8);
  CHECK_ERROR(step(), "out of range");
}

DEVICE_TEST("a product takes in its activation, which keeps a NaN") {
  const Tensor x = randn({16, 32});
  const Tensor weight = randn({24, 32}) / 6;
  const Tensor bias = randn({24});
  const Tensor images = randn({2, 8, 6, 6}).channels_last();
  const Tensor filters = (randn({8, 8, 3, 3}) / 9).channels_last();
  x[3][5].fill_(NAN);
  images[1][0][2].fill_(NAN);
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
    CAPTURE(dtype);
    const Autocast scope{dtype};
    CHECK(mentions(Planned([&]() -> Tensors { return {relu(linear(x, weight, bias))}; }).kernels(), "matmul+relu"));
    const Tensor skip = randn_like(images).to(dtype);
    const Planned block(
        [&]() -> Tensors { return {relu(conv2d(images, filters, bias.narrow(0, 1, 8), {.padding = 1}) + skip)}; });
    CHECK(block.kernels().ends_with("conv+bias+relu"));
  }
}

DEVICE_TEST("a product that takes in GELU still gives the backward pass its input") {
  const Autocast scope{DType::bf16};
  const Tensor x = randn({64, 32});
  const Parameter weight{randn({48, 32}) / 6};
  const Parameter bias{randn({48})};
  const Planned plan([&]() -> Tensors {
    Tape tape;
    const Tensor y = gelu(linear(x, weight, bias), GeluApproximation::tanh);
    return {y, tape.backward(mean(y))[weight].to(DType::bf16)};
  });
  CHECK(mentions(plan.kernels(), "matmul+gelu_tanh"));
}

DEVICE_TEST("a large f16 convolution gives its statistics, which stay accurate when the mean dwarfs the deviation") {
  const Autocast scope{DType::f16};
  // cuDNN's kernel is chosen only where it is fast, which takes more channels than the CPU has time for.
  const std::int64_t channels = default_device() == Device::cuda ? 64 : 2;
  const Tensor x = randn({16, channels, 66, 66}).channels_last();
  x.select(1, 0).fill_(1);
  const Tensor filters = (randn({64, channels, 3, 3}) / std::sqrt(9 * channels)).channels_last();
  for (const double centre : {0.0, 10.0, 500.0}) {
    CAPTURE(centre);
    filters[9][0][1][1].fill_(centre);
    const auto [variance, mean] = var_mean(conv2d(x, filters).to(DType::f64), {0, 2, 3});
    const Tensor running_mean = zeros({64});
    const Tensor running_var = ones({64});
    const auto step = compile([&] {
      return batch_norm(conv2d(x, filters), running_mean, running_var, {}, {}, {.training = true, .momentum = 1});
    });
    for (int call = 0; call < 3; ++call) step();
    CHECK(mentions(step.plan(), "conv+var"));
    CHECK_CLOSE_TOL(running_mean, mean, 1e-4);
    CHECK_CLOSE_TOL(running_var, variance, 1e-3);
  }
}

DEVICE_TEST("a batch norm in evaluation mode goes into the filters, and follows its statistics") {
  nn::Conv2d conv{4, 8, 3};
  nn::BatchNorm2d norm{8};
  nn::eval(norm);
  norm.running_var.fill_(4);
  norm.bias.copy_(randn({8}));
  const Tensor x = randn({2, 4, 6, 6}).channels_last();
  const auto forward = [&] { return relu(norm(conv(x))); };
  const auto step = compile(forward);
  for (int call = 0; call < 2 * kCallsToReplay; ++call) {
    if (call > kCallsToReplay) norm.running_mean.add_(0.25);
    CHECK_CLOSE(step(), forward());
  }
  const Profile profile = step.profile();
  REQUIRE(profile.kernels.size() == 1);
  CHECK(profile.kernels[0].name == "conv+bias+relu");
}

DEVICE_TEST("max pooling saves a byte for each window, where that tells its pixels apart") {
  // Two rows of 128 pixels are 256 apart.
  for (const auto& [width, size, stride, saves] :
       {std::tuple(20, 2, 2, true), {21, 2, 2, true}, {30, 3, 2, true}, {128, 3, 2, false}}) {
    CAPTURE(width);
    const Tensor x = randint(4, {2, 8, 20, width}).to(DType::f32).channels_last();
    const Planned plan(
        [&]() -> Tensors {
          Tape tape;
          tape.watch(x);
          return {tape.backward(sum(square(max_pool2d(x, size, {.stride = stride}))))[x]};
        },
        0.0);
    CHECK(mentions(plan.text(), "u8[") == saves);
  }
}

DEVICE_TEST("the parts of a concatenation are written in place") {
  const Tensor x = randn({2, 16, 32});
  const Planned maps([&]() -> Tensors { return {cat({exp(x), -x}, 2)}; });
  CHECK_FALSE(mentions(maps.kernels(), "cat"));

  for (const DType dtype : {DType::f32, DType::bf16}) {
    const Autocast scope{dtype};
    const nn::MultiheadAttention attention{32, 2, {.batch_first = true}};
    const Planned plan([&]() -> Tensors {
      Tape tape;
      return {tape.backward(mean(square(attention(x, x, x))))[attention.in_proj_weight].to(dtype)};
    });
    CHECK_FALSE(mentions(plan.kernels(), "cat"));
  }
}

DEVICE_TEST("activations that only weights' gradients need are computed again") {
  constexpr int kLayers = 12;
  const Tensor x = randn({8192, 32});  // One mebibyte.
  std::vector<nn::Linear> layers;
  layers.reserve(kLayers);
  for (int i = 0; i < kLayers; ++i) layers.emplace_back(32, 32);
  const Planned plan([&]() -> Tensors {
    Tape tape;
    Tensor y = x;
    for (const nn::Linear& layer : layers) y = silu(layer(y));
    const Gradients gradients = tape.backward(mean(square(y)));
    return {gradients[layers[1].weight], gradients[layers[kLayers - 1].weight]};
  });
  CHECK(plan.scratch_mebibytes() < 1.7 * kLayers);
}

DEVICE_TEST("large products with ragged rows are padded, and a padded copy is shared") {
  const Autocast scope{DType::bf16};
  const Tensor x = randint(-2, 3, {131, 150}).to(DType::f32);
  const Parameter weight{randint(-1, 2, {129, 150}).to(DType::f32)};
  const Parameter bias{randint(-2, 3, {129}).to(DType::f32)};
  const Tensor dy = randint(-1, 2, {131, 129}).to(DType::f32);
  const Planned plan(
      [&]() -> Tensors {
        Tape tape;
        tape.watch(x);
        const Tensor y = linear(x, weight, bias);
        const Gradients gradients = tape.backward(sum(y * dy));
        return {y, gradients[x], gradients[weight]};
      },
      0.0);
  CHECK(mentions(plan.text(), "matmul  (bf16[131, 152], bf16[136, 152], bf16[136])"));
  CHECK(mentions(plan.text(), "matmul  (bf16[131, 136], bf16[136, 152])"));
}

DEVICE_TEST("a convolution with tiny filters fuses like a formula") {
  const Tensor x = randint(-3, 4, {3, 1, 9, 12}).to(DType::f32);
  const Parameter filters{randint(-3, 4, {16, 1, 3, 3}).to(DType::f32).channels_last()};
  for (const ConvOptions& options : {ConvOptions{}, {.stride = 2, .padding = 1}, {.padding = 2, .dilation = 2}}) {
    const Planned plan(
        [&]() -> Tensors {
          Tape tape;
          const Tensor y = relu(conv2d(x, filters, {}, options));
          return {y, tape.backward(sum(y))[filters]};
        },
        0.0);
    CHECK(mentions(plan.kernels(), "conv+relu"));
    CHECK_FALSE(mentions(plan.kernels(), "conv2d"));
  }
}

DEVICE_TEST("the last layers are updated while the first ones' gradients are computed") {
  const auto train = [](const auto& prepare) {
    manual_seed(0);
    nn::Sequential net{nn::Linear{8, 640}, nn::Tanh{}, nn::Linear{640, 640}, nn::Tanh{}, nn::Linear{640, 640}};
    optim::SGD sgd{nn::parameters(net), {.lr = 0.1, .momentum = 0.9}};
    const Tensor x = randn({4, 8});
    const auto step = prepare([&] {
      Tape tape;
      sgd.step(tape.backward(mean(square(net(x)))));
    });
    for (int call = 0; call < kCallsToReplay; ++call) step();
    if constexpr (requires { step.plan(); }) CHECK(step.plan().find("sgd_momentum") < step.plan().rfind("matmul  "));
    return net(x);
  };
  CHECK_CLOSE(train([](auto step) { return compile(step); }), train([](auto step) { return step; }));
}

DEVICE_TEST("a long sum does not keep its terms") {
  const Tensor column = randn({512, 1});
  const Planned plan([&]() -> Tensors {
    Tensor total = zeros({512, 512});
    Tensor row = column.t();
    for (int i = 0; i < 16; ++i) {
      for (int step = 0; step < 4; ++step) row = matmul(matmul(row, column) / 512, row / 2);
      total = total + matmul(column, row);
    }
    return {total};
  });
  CHECK(plan.scratch_mebibytes() < 8);  // Each of the 16 terms is one.
}

TEST_CASE("REEL_PASSES turns passes off, and refuses a name that it does not know") {
  const DeviceScope cpu(Device::cpu);
  const Tensor x = randn({4});
  const auto chain = [&]() -> Tensors { return {exp(-x)}; };
  for (const char* setting : {"none", "-dead,-fuse"}) {
    setenv("REEL_PASSES", setting, 1);
    CHECK(Planned(chain).kernels() == "neg, exp");
  }
  setenv("REEL_PASSES", "-fusion", 1);
  CHECK_ERROR(compile(chain).profile(), "REEL_PASSES has '-fusion'");
  unsetenv("REEL_PASSES");
}

}  // namespace
}  // namespace reel::testing
