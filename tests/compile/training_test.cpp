#include <reel/autograd.h>
#include <reel/data.h>
#include <reel/nn/loss.h>
#include <reel/optim.h>

#include <functional>

#include "support/testing.h"

using namespace reel;
using testing::kCallsToReplay;

namespace {

/// Every kind of state that a step touches: weights, running statistics, optimizer moments and the loss scale.
struct Trainer {
  Parameter filter{randn({8, 3, 3, 3}) * 0.2};
  Parameter gain{ones({8})};
  Parameter head{randn({5, 8}) * 0.2};
  Tensor running_mean = zeros({8});
  Tensor running_var = ones({8});
  optim::SGD sgd{{filter, gain}, {.lr = 0.1, .momentum = 0.9}};
  optim::AdamW adam{{head}, {.eps = 1e-3}};
  LossScale scale{{.init_scale = 16, .growth_interval = 3}};

  Tensor logits(const Tensor& images, bool training) const {
    const Tensor x = batch_norm(conv2d(images, filter), running_mean, running_var, gain, {}, {.training = training});
    return linear(adaptive_avg_pool2d(silu(x), 1).flatten(1), head);
  }

  Tensor step(const Tensor& images, const Tensor& labels, double lr) {
    Tape tape;
    Tensor loss = cross_entropy(logits(images, true), labels);
    const Gradients gradients = tape.backward(loss, scale);
    sgd.set_lr(lr);
    adam.set_lr(lr / 10);
    sgd.step(gradients);
    adam.step(gradients);
    return loss;
  }
};

/// The losses of ten steps, then the final logits and weights.
Tensor train(Trainer& trainer, const auto& step) {
  const optim::WarmupCosine schedule{0.1, 10, {.warmup_steps = 2}};
  std::vector<Tensor> parts(10);
  for (int i = 0; i < 10; ++i) parts[i] = step(trainer, randn({6, 3, 8, 8}), randint(5, {6}), schedule(i)).flatten();
  parts.push_back(trainer.logits(randn({2, 3, 8, 8}), false).flatten());
  parts.push_back(trainer.filter.flatten());
  parts.push_back(tensor({trainer.scale.value()}));
  return cat(parts);
}

}  // namespace

DEVICE_TEST("compiled training follows eager training, with one plan") {
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
    CAPTURE(dtype);
    const Autocast scope{dtype};
    const auto run = [](const auto& step) {
      manual_seed(1);
      Trainer trainer;
      return train(trainer, step);
    };
    const auto step = compile(std::mem_fn(&Trainer::step));
    CHECK_CLOSE_TOL(run(step), run(std::mem_fn(&Trainer::step)),
                    dtype == DType::f32 ? 1e-4 : 4 * testing::epsilon(dtype));
    CHECK(step.stats().planned == 1);
  }
}

DEVICE_TEST("one compiled function trains two models in turn") {
  const auto run = [](const auto& step) {
    manual_seed(1);
    Trainer first;
    Trainer second;
    return cat({train(first, step), train(second, step), train(first, step)});
  };
  CHECK_CLOSE_TOL(run(compile(std::mem_fn(&Trainer::step))), run(std::mem_fn(&Trainer::step)), 1e-4);
}

DEVICE_TEST("a switch between training and evaluation takes effect") {
  const Trainer trainer;
  const Tensor images = randn({4, 3, 8, 8}) + 1;
  const auto logits = compile([&](bool training) { return trainer.logits(images, training); });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const Tensor before = trainer.running_mean.clone();
    CHECK_CLOSE(logits(false), trainer.logits(images, false));
    CHECK_SAME(trainer.running_mean, before);
    logits(true);
    CHECK_FALSE(equal(trainer.running_mean, before));
  }
}

DEVICE_TEST("a tape outside a compiled forward pass keeps what each call saved") {
  const Trainer trainer;
  const auto eager = [&](const Tensor& images) { return sum(sin(trainer.logits(images, true))); };
  const auto compiled = compile(eager);
  for (int call = 0; call < kCallsToReplay; ++call) compiled(randn({4, 3, 8, 8}));
  for (int call = 0; call < kCallsToReplay; ++call) {
    const Tensor batches = randn({2, 4, 3, 8, 8});
    const auto gradient = [&](const auto& forward) {
      Tape tape;
      return tape.backward(forward(batches[0]) * forward(batches[1]))[trainer.filter];
    };
    CHECK_CLOSE_TOL(gradient(compiled), gradient(eager), 1e-4);
  }
}

DEVICE_TEST("dropout's mask crosses between eager and compiled passes") {
  const Parameter x{ones({1024})};
  const auto forward = compile([&] { return dropout(x); });
  const auto backward = compile([&](Tape& tape, const Tensor& y) { return tape.backward(sum(y))[x]; });
  for (int call = 0; call < kCallsToReplay; ++call) {
    Tape first;
    const Tensor compiled_y = forward();
    CHECK_SAME(first.backward(sum(compiled_y))[x], compiled_y);
    Tape second;
    const Tensor eager_y = dropout(x);
    CHECK_SAME(backward(second, eager_y), eager_y);
  }
}

DEVICE_TEST("gradients accumulate inside a compiled function") {
  const Parameter weight{tensor(0.0)};
  Gradients total;
  const auto accumulate = compile([&](const Tensor& slope) {
    Tape tape;
    total += tape.backward(weight * slope);
  });
  for (int call = 1; call <= 2 * kCallsToReplay; ++call) {
    accumulate(tensor(2.0 * call - 1));
    CHECK_SAME(total[weight], tensor(call * call));
  }
}

DEVICE_TEST("a step can gather and augment its own batch") {
  const data::Dataset set{
      randint(256, {40, 3, 8, 8}).to(DType::u8), randint(5, {40}), {.normalization = {{{0.5}, {0.25}}}}};
  data::Loader loader{set, {.batch_size = 4, .shuffle = true, .crop = {.padding = 2}, .flip = true}};
  const auto use = [](const data::Loader::Iterator& position) {
    const auto [images, labels] = *position;
    return images * labels.view({-1, 1, 1, 1});
  };
  const auto step = compile(use);
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (auto position = loader.begin(); position != data::Loader::end(); ++position)
      CHECK_CLOSE(step(position), use(position));
  }
  CHECK(step.stats().planned == 1);
}

DEVICE_TEST("shapes that never repeat are never planned, and take bounded memory") {
  const Tensor x = randn({700, 64});
  const Parameter weight{randn({64, 64})};
  const auto step = compile([&](std::int64_t rows) { return sum(relu(linear(x.narrow(0, 0, rows), weight))); });
  step(700);
  const std::int64_t reserved = memory_stats().reserved;
  for (std::int64_t rows = 699; rows > 400; --rows) step(rows);
  CHECK(step.stats().planned == 0);
  CHECK(memory_stats().reserved <= reserved + (40 << 20));  // A library may want a workspace for some size.
}
