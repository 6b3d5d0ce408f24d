// A plan keeps 16-bit copies of weights from call to call. They must never be stale.
#include <reel/autograd.h>
#include <reel/nn.h>
#include <reel/optim.h>

#include <thread>

#include "planned.h"

namespace reel::testing {
namespace {

/// Its loss is the sum of the weights as the product saw them.
struct Trainer {
  Parameter weight{full({8, 8}, 4.0)};
  optim::SGD sgd{{weight}, {.lr = 0.25}};
  LossScale scale{{.init_scale = 4, .growth_interval = 2}};

  Tensor loss(std::int64_t rows = 1) const {
    const Autocast scope{DType::f16};
    return sum(linear(ones({rows, 8}), weight)) / rows;
  }

  Tensor step(std::int64_t rows) {
    Tape tape;
    Tensor value = loss(rows);
    sgd.step(tape.backward(value, scale));
    return value;
  }
};

DEVICE_TEST("a training step has no casts of weights or gradients, and unscales in the update") {
  Trainer trainer;
  const auto step = compile([&] { return trainer.step(2); });
  for (int call = 0; call < 2 * kCallsToReplay; ++call) CHECK(step().item<double>() == 64 * (4 - 0.25 * call));
  CHECK(mentions(step.plan(), "once  cast"));
  CHECK_FALSE(mentions(step.plan(), "f32[8, 8]"));
  CHECK_FALSE(mentions(step.plan(), "unscale"));
}

DEVICE_TEST("kept copies follow every other change of their weights") {
  Trainer trainer;
  const auto step = compile([&](std::int64_t rows) { return trainer.step(rows); });
  const auto evaluate = compile([&] { return trainer.loss(); });
  const auto raise = compile([&] { trainer.weight.add_(1); });
  const std::vector<std::function<void()>> changes{
      [&] { trainer.weight.fill_(3); },
      [&] { trainer.weight[2].add_(1); },
      [&] { trainer.step(1); },
      [&] { step(4); },
      [&] { raise(); },
      [&] { std::thread(raise).join(); },
      [] {},
  };
  for (int round = 0; round < kCallsToReplay; ++round) {
    for (const auto& change : changes) {
      change();
      const auto expected = sum(trainer.weight).item<double>();
      CHECK(evaluate().item<double>() == expected);
      CHECK(step(2).item<double>() == expected);
    }
  }
}

DEVICE_TEST("a plan serves another model's weights") {
  std::array<Trainer, 2> trainers;
  trainers[1].weight.fill_(2);
  const auto evaluate = compile([](const Trainer& trainer) { return trainer.loss(); });
  for (int call = 0; call < 3 * kCallsToReplay; ++call) {
    const int which = call / 3 % 2;
    CHECK(evaluate(trainers[which]).item<double>() == (which == 0 ? 256 : 128));
  }
}

DEVICE_TEST("what is derived from weights follows a number that starts to change") {
  const Parameter weight{ones({4, 4})};
  const Tensor x = ones({1, 4});
  const auto step = compile([&](double factor) { return linear(x, weight * factor); });
  for (int call = 0; call < 2 * kCallsToReplay; ++call) {
    const double factor = std::max(call, kCallsToReplay);
    CHECK_SAME(step(factor), full({1, 4}, 4 * factor));
  }
  CHECK(mentions(step.plan(), "once  mul"));
}

DEVICE_TEST("a use of weights after their update sees the new ones") {
  Trainer trainer;
  const auto step = compile([&] {
    const Tensor before = trainer.step(1);
    return before - trainer.loss();
  });
  for (int call = 0; call < 2 * kCallsToReplay; ++call) CHECK(step().item<double>() == 16);
}

DEVICE_TEST("work on an input is done at every call, even if the input stays the same") {
  const Tensor x = randn({4});
  CHECK(Planned([&]() -> Tensors { return {matmul(exp(x).unsqueeze(1), x.unsqueeze(0))}; }).kernels() == "exp, matmul");
}

}  // namespace
}  // namespace reel::testing
