// Which parameters a step touches, and what it refuses.
#include <reel/autograd.h>
#include <reel/optim.h>

#include <cmath>

#include "support/testing.h"

using namespace reel;

MODE_TEST("frozen and unreached parameters are left alone, decay and count included") {
  const Parameter busy{tensor(1.0)};
  const Parameter frozen{tensor(1.0)};
  const Parameter unreached{tensor(1.0)};
  optim::AdamW optimizer{{busy, frozen, unreached}, {.lr = 0.1, .weight_decay = 0.5}};
  frozen.set_trainable(false);
  const auto step = mode([&](bool reach_all) {
    Tape tape;
    optimizer.step(tape.backward(reach_all ? busy + frozen + unreached : busy + frozen));
  });
  for (int call = 0; call < testing::kCallsToReplay; ++call) step(false);
  CHECK(busy.item<float>() < 0.5);
  CHECK_SAME(stack({frozen, unreached}), ones({2}));

  frozen.set_trainable(true);
  step(true);
  CHECK_CLOSE(stack({frozen, unreached}), full({2}, 0.85));
}

DEVICE_TEST("a parameter frozen after backward is left alone") {
  const Parameter weight{tensor(1.0)};
  optim::SGD optimizer{{weight}, {.lr = 0.1}};
  Tape tape;
  const Gradients gradients = tape.backward(weight * 2);
  weight.set_trainable(false);
  optimizer.step(gradients);
  CHECK_SAME(weight, tensor(1));
}

DEVICE_TEST("a parameter listed twice is updated once") {
  const Parameter weight{tensor(1.0)};
  optim::SGD optimizer{{weight, weight}, {.lr = 0.1}};
  Tape tape;
  optimizer.step(tape.backward(2 * weight + 3 * weight));
  CHECK_CLOSE(weight, tensor(0.5));
}

MODE_TEST("a replaced parameter is named, and nothing is updated") {
  const Parameter kept{tensor(0.0)};
  Parameter swapped{tensor(0.0)};
  optim::SGD optimizer{{kept, {swapped, "head.weight"}}, {.lr = 1}};
  const auto step = mode([&] {
    Tape tape;
    optimizer.step(tape.backward(kept + swapped));
  });
  for (int call = 0; call < 4; ++call) step();
  swapped = Parameter{tensor(0.0)};
  CHECK_ERROR(step(), "head.weight");
  CHECK_SAME(kept, tensor(-4));
}

DEVICE_TEST("a parameter and its optimizer may move") {
  Parameter original{tensor(1.0)};
  optim::SGD first{{original}, {.lr = 0.5}};
  const Parameter weight = std::move(original);
  optim::SGD optimizer = std::move(first);
  Tape tape;
  optimizer.step(tape.backward(weight * 1));
  CHECK_SAME(weight, tensor(0.5));
}

DEVICE_TEST("a step under an open tape is not recorded") {
  const Parameter weight{tensor(1.0)};
  optim::SGD optimizer{{weight}, {.lr = 0.25}};
  Tape outer;
  Tape inner;
  optimizer.step(inner.backward(weight * weight));
  CHECK_SAME(outer.backward(weight * weight)[weight], tensor(1));
}

TEST_CASE("optimizers refuse options out of range") {
  const Parameter weight{tensor(1.0)};
  CHECK_ERROR(optim::SGD({weight}, {.lr = -1}), "lr");
  CHECK_ERROR(optim::SGD({weight}, {.momentum = -1}), "momentum");
  CHECK_ERROR(optim::SGD({weight}, {.weight_decay = NAN}), "weight_decay");
  CHECK_ERROR(optim::SGD({weight}, {.nesterov = true}), "momentum");
  CHECK_ERROR(optim::AdamW({weight}, {.betas = {0.9, 1}}), "beta");
  CHECK_ERROR(optim::AdamW({weight}, {.eps = -1}), "eps");
  CHECK_ERROR(optim::AdamW(ParameterList{}), "AdamW");
  optim::SGD optimizer{{weight}, {.lr = 0.5}};
  CHECK_ERROR(optimizer.set_lr(NAN), "lr");
  CHECK(optimizer.lr() == 0.5);
}

TEST_CASE("the schedule warms up in equal increments, then follows half a cosine") {
  const optim::WarmupCosine schedule{2, 104, {.warmup_steps = 4, .final_lr = 0.2}};
  const std::vector<std::pair<int, double>> rates{
      {0, 0.5}, {1, 1}, {3, 2}, {4, 2}, {29, 1.1 + 0.9 * std::sqrt(0.5)}, {54, 1.1}, {104, 0.2}, {1000, 0.2}};
  for (const auto& [step, rate] : rates) CHECK(schedule(step) == doctest::Approx(rate));
  CHECK(optim::WarmupCosine(2, 10)(0) == 2);
  CHECK(std::isfinite(optim::WarmupCosine(2, 10, {.warmup_steps = 10})(10)));
  CHECK_ERROR(optim::WarmupCosine(1, 10, {.warmup_steps = 11}), "WarmupCosine");
  CHECK_ERROR(optim::WarmupCosine(-1, 10), "WarmupCosine");
  CHECK_ERROR(optim::WarmupCosine(1, -1), "WarmupCosine");
}
