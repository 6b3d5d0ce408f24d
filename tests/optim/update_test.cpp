// The arithmetic of a step.
#include <reel/autograd.h>
#include <reel/optim.h>

#include <cmath>

#include "support/testing.h"

using namespace reel;
using testing::Mode;

namespace {

/// Six steps on sum(sin(k * w)) for k = 1 to 6, from w = [1, -2, 0.25]. `expected` is what torch.optim reaches in f64.
template <class Optimizer, class Options>
void check_against_pytorch(Mode mode, const Options& options, const std::vector<double>& expected) {
  for (const DType dtype : {DType::f64, DType::f32}) {
    CAPTURE(dtype);
    const Parameter weight{tensor({1.0, -2.0, 0.25}, {dtype})};
    Optimizer optimizer{{weight}, options};
    const auto step = mode([&](int k) {
      Tape tape;
      optimizer.step(tape.backward(sum(sin(weight * k))));
    });
    for (int k = 1; k <= 6; ++k) step(k);
    CHECK_CLOSE(weight, tensor(expected, {DType::f64}));
  }
}

Gradients unit_gradients(const ParameterList& parameters) {
  Gradients gradients;
  for (const ParameterRef& parameter : parameters) gradients.set(parameter, ones_like(parameter));
  return gradients;
}

}  // namespace

MODE_TEST("SGD matches PyTorch") {
  const auto check = check_against_pytorch<optim::SGD, optim::SGDOptions>;
  check(mode, {.lr = 0.1}, {0.90470269939256, -1.0061006278935, -0.50292161464276});
  check(mode, {.lr = 0.1, .momentum = 0.9, .weight_decay = 0.05},
        {0.48594627378991, -1.767974716715, 0.29830973360802});
  check(mode, {.lr = 0.1, .momentum = 0.8, .weight_decay = 0.05, .nesterov = true},
        {1.0984596836058, -1.7540651081121, -0.15179611662258});
}

MODE_TEST("AdamW matches PyTorch") {
  const auto check = check_against_pytorch<optim::AdamW, optim::AdamWOptions>;
  check(mode, {}, {1.0009259198737, -1.9981158155631, 0.24413330619903});
  check(mode, {.lr = 0.1, .betas = {0.8, 0.9}, .eps = 1e-2, .weight_decay = 0.2},
        {0.96019383815645, -1.593710524785, -0.32405224454748});
}

MODE_TEST("momentum builds up over replayed steps") {
  const Parameter weight{tensor(0.0)};
  optim::SGD optimizer{{weight}, {.lr = 0.1, .momentum = 0.9}};
  const auto step = mode([&] { optimizer.step(unit_gradients({weight})); });
  for (const double expected : {-0.1, -0.29, -0.561, -0.9049, -1.31441}) {
    step();
    CHECK_CLOSE(weight, tensor(expected));
  }
}

MODE_TEST("a new learning rate takes effect at once") {
  const Parameter weight{tensor(1.0)};
  optim::SGD optimizer{{weight}, {.lr = 0.1}};
  const auto step = mode([&] { optimizer.step(unit_gradients({weight})); });
  for (int call = 0; call < testing::kCallsToReplay; ++call) step();
  weight.fill_(1);
  step();
  optimizer.set_lr(0.01);
  step();
  CHECK(optimizer.lr() == 0.01);
  CHECK_CLOSE(weight, tensor(0.89));
}

MODE_TEST("Adam counts one step for each update, however many parameters it has") {
  // More than one launch can take, in sizes around the block boundaries, and in several dtypes and on both devices.
  std::vector<Parameter> weights;
  for (const std::int64_t size : {1, 1, 0, 3, 255, 1024, 4097, 300001}) weights.emplace_back(zeros({size}));
  for (int i = 0; i < 300; ++i) weights.emplace_back(zeros({2}));
  weights.emplace_back(zeros({5}, {DType::f64}));
  weights.emplace_back(zeros({5}, {.device = Device::cpu}));
  const ParameterList parameters(weights.begin(), weights.end());
  optim::AdamW optimizer{parameters, {.lr = 0.1, .weight_decay = 0}};
  const auto step = mode([&] { optimizer.step(unit_gradients(parameters)); });
  for (int count = 1; count <= testing::kCallsToReplay; ++count) {
    step();
    std::vector<Tensor> values;
    values.reserve(weights.size());
    for (const Parameter& weight : weights) values.push_back(weight.to(Device::cpu, DType::f32));
    const Tensor all = cat(values);
    CHECK_CLOSE(all, full_like(all, -0.1 * count));
  }
}

MODE_TEST("a gradient in another layout meets the right weights") {
  const Tensor slope = randn({2, 3, 4, 5});
  const Parameter weight{zeros_like(slope).channels_last()};
  optim::SGD optimizer{{weight}, {.lr = 1}};
  const auto step = mode([&] {
    Gradients gradients;
    gradients.set(weight, slope);
    optimizer.step(gradients);
  });
  for (int call = 0; call < 4; ++call) step();
  CHECK_CLOSE(weight, -4 * slope);
}

MODE_TEST("16-bit weights have f32 state") {
  // The second moment of this gradient is 1e-11, which f16 would round to zero.
  const Parameter weight{zeros({3}, {DType::f16})};
  optim::AdamW optimizer{{weight}, {.lr = 0.25, .weight_decay = 0}};
  const auto step = mode([&] {
    Gradients gradients;
    gradients.set(weight, full_like(weight, 1e-4));
    optimizer.step(gradients);
  });
  for (int call = 0; call < 4; ++call) step();
  CHECK_CLOSE(weight, full({3}, -1.0));
}

MODE_TEST("a skipped step moves nothing and is not counted") {
  const Parameter adam_weight{tensor(0.0)};
  const Parameter sgd_weight{tensor(0.0)};
  optim::AdamW adam{{adam_weight}, {.lr = 0.1, .weight_decay = 0}};
  optim::SGD sgd{{sgd_weight}, {.lr = 0.1, .momentum = 0.5}};
  LossScale scale;
  const auto step = mode([&](double slope) {
    Tape tape;
    const Gradients gradients = tape.backward(adam_weight * slope + sgd_weight, scale);
    adam.step(gradients);
    sgd.step(gradients);
  });
  for (const float slope : {1.f, INFINITY, 1.f, NAN, INFINITY, 1.f}) step(slope);
  // With the right count, Adam's bias correction makes each step of a constant gradient exactly the rate.
  CHECK_CLOSE(adam_weight, tensor(-0.3));
  CHECK_CLOSE(sgd_weight, tensor(-0.1 * (1 + 1.5 + 1.75)));
}

MODE_TEST("autocast sees the weights of the latest update") {
  for (const DType half : {DType::bf16, DType::f16}) {
    const Parameter weight{ones({1, 1})};
    optim::SGD optimizer{{weight}, {.lr = 0.5}};
    LossScale scale{{.init_scale = 8}};
    const Autocast scope{half};
    const auto step = mode([&](const Tensor& x) {
      Tape tape;
      const Tensor before = linear(x, weight);
      optimizer.step(tape.backward(sum(before), scale));
      return cat({before, linear(x, weight)});
    });
    for (int call = 0; call < testing::kCallsToReplay; ++call) {
      CHECK_SAME(step(ones({1})), tensor({1 - 0.5 * call, 0.5 - 0.5 * call}));
    }
  }
}
