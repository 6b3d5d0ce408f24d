// Random networks must train the same compiled and eager, while their caller interferes between steps.
#include <reel/autograd.h>
#include <reel/optim.h>

#include <functional>
#include <memory>

#include "random_program_network.h"
#include "support/dice.h"
#include "support/testing.h"

using namespace reel;

namespace {

/// On the GPU, every new fused kernel has to be compiled.
constexpr std::uint64_t kNetworksOnGpu = 6;
constexpr std::uint64_t kNetworksOnCpu = 20;
constexpr int kCallsPerPhase = 3;

struct Precision {
  DType weights;
  DType autocast;
  /// For each logit, loss, weight and statistic.
  double tolerance;
  /// For the error of a step's whole update, over its length. An update may well be smaller than `tolerance`.
  double update_tolerance;
};

constexpr Precision kF64{DType::f64, DType::f32, 1e-10, 1e-9};
constexpr Precision kF32{DType::f32, DType::f32, 1e-5, 1e-3};
constexpr Precision kBf16{DType::f32, DType::bf16, 0x1p-5, 0.25};

struct Phase {
  bool training_mode;
  bool learns;
  bool short_batch;
};

constexpr Phase kTrain{true, true, false}, kInfer{false, false, false};
constexpr Phase kTrainShort{true, true, true}, kFineTune{false, true, false};

struct Outputs {
  Tensor logits;
  Tensor loss;
};

struct Trainer {
  testing::RandomNetwork network;
  Precision precision;
  std::unique_ptr<optim::Optimizer> optimizer;
  double label_smoothing;

  Trainer(std::uint64_t seed, bool smooth, const Precision& chosen)
      : network(seed, smooth), precision(chosen), label_smoothing(seed % 5 == 0 ? 0.1 : 0) {
    nn::to(network.layers, precision.weights);
    const ParameterList parameters = nn::parameters(network.layers);
    if (seed % 2 == 0) {
      const optim::SGDOptions options{.lr = 0.1, .momentum = 0.5, .weight_decay = 0.01, .nesterov = seed % 4 == 0};
      optimizer = std::make_unique<optim::SGD>(parameters, options);
    } else {
      // With a small eps, Adam would turn the rounding errors of a gradient of zero into full steps.
      optimizer = std::make_unique<optim::AdamW>(parameters, optim::AdamWOptions{.lr = 0.1, .eps = 0.5});
    }
  }

  [[nodiscard]] Outputs forward(const Tensor& inputs, const Tensor& labels) const {
    const Autocast scope{precision.autocast};
    const Tensor logits = network.layers(inputs.to(precision.weights));
    return {logits, cross_entropy(logits, labels, {.label_smoothing = label_smoothing})};
  }

  Outputs step(const Tensor& inputs, const Tensor& labels, bool learns) {
    if (!learns) return forward(inputs, labels);
    Tape tape;
    Outputs outputs = forward(inputs, labels);
    optimizer->step(tape.backward(outputs.loss));
    return outputs;
  }
};

Tensor joined(const auto& tensors) {
  std::vector<Tensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& x : tensors) parts.push_back(x.flatten().to(DType::f64));
  return cat(parts);
}

Tensor weights_of(const Trainer& trainer) { return joined(nn::parameters(trainer.network.layers)); }

std::vector<Tensor> state_of(const Trainer& trainer) {
  std::vector<Tensor> state;
  for (const auto& [name, x] : nn::state_dict(trainer.network.layers)) state.push_back(x);
  return state;
}

/// Writes to a weight or a statistic, or to a view of it, in ways that keep a variance positive.
void overwrite_something(testing::Dice& dice, const Trainer& trainer) {
  const std::vector<Tensor> state = state_of(trainer);
  const Tensor& x = state[dice.between(0, std::ssize(state) - 1)];
  if (!is_floating(x.dtype())) return;
  switch (dice.between(0, 2)) {
    case 0: x.mul_(0.5); break;
    case 1: x.copy_(flip(x, 0)); break;
    default: x[0].copy_(x[x.size(0) - 1] * 0.75);
  }
}

/// Before each step, `reference` takes over the weights and statistics of `subject`, so that errors do not compound.
/// `subject` is only read for that, which leaves a plan's copies of its weights as fresh or as stale as they were.
void check_in_lockstep(std::uint64_t seed, Trainer& subject, const auto& step, Trainer& reference) {
  const Precision& precision = subject.precision;
  testing::Dice dice{~seed};
  for (const Phase& phase : {kTrain, kInfer, kTrain, seed % 3 == 0 ? kFineTune : kTrainShort, kInfer, kTrain}) {
    for (Trainer* trainer : {&subject, &reference}) nn::train(trainer->network.layers, phase.training_mode);
    Shape shape = subject.network.batch_shape;
    if (phase.short_batch) shape[0] -= 3;
    for (int call = 0; call < kCallsPerPhase; ++call) {
      CAPTURE(phase.training_mode);
      CAPTURE(phase.learns);
      CAPTURE(call);
      if (dice.coin()) overwrite_something(dice, subject);
      if (dice.coin()) subject.optimizer->set_lr(dice.one_of({0.05, 0.1, 0.2}));
      reference.optimizer->set_lr(subject.optimizer->lr());
      nn::load_state_dict(reference.network.layers, nn::state_dict(subject.network.layers));

      const Tensor inputs = shape.size() == 4 ? randn(shape).channels_last() : randn(shape);
      const Tensor labels = randint(subject.network.classes, {shape[0]});
      const Tensor before = weights_of(reference);
      const Outputs actual = step(subject, inputs, labels, phase.learns);
      const Outputs expected = reference.step(inputs, labels, phase.learns);
      CHECK_CLOSE_TOL(actual.logits, expected.logits, precision.tolerance);
      CHECK_CLOSE_TOL(actual.loss, expected.loss, precision.tolerance);
      CHECK_CLOSE_TOL(joined(state_of(subject)), joined(state_of(reference)), precision.tolerance);
      const Tensor after = weights_of(reference);
      const auto error = norm(weights_of(subject) - after).item<double>();
      CHECK(error <= precision.update_tolerance * norm(after - before).item<double>());
    }
  }
}

void check_compiled_against_eager(const Precision& precision, bool smooth, std::uint64_t first_seed) {
  const std::uint64_t count = default_device() == Device::cpu ? kNetworksOnCpu : kNetworksOnGpu;
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    CAPTURE(seed);
    Trainer subject{seed, smooth, precision}, reference{seed, smooth, precision};
    const auto step = compile(std::mem_fn(&Trainer::step));
    check_in_lockstep(seed, subject, step, reference);
    CHECK(step.stats().replayed >= 3 * kCallsPerPhase);
  }
}

void check_against_finer(const Precision& precision, const Precision& finer, bool smooth, std::uint64_t first_seed) {
  for (std::uint64_t seed = first_seed; seed < first_seed + kNetworksOnCpu; ++seed) {
    CAPTURE(seed);
    Trainer subject{seed, smooth, precision}, reference{seed, smooth, finer};
    check_in_lockstep(seed, subject, std::mem_fn(&Trainer::step), reference);
  }
}

}  // namespace

DEVICE_TEST("random networks match eager: f64") { check_compiled_against_eager(kF64, false, 0); }
// In f32 an input lands on the other side of a jump too often for so tight a tolerance.
DEVICE_TEST("random networks match eager: f32") { check_compiled_against_eager(kF32, true, 100); }
DEVICE_TEST("random networks match eager: bf16") { check_compiled_against_eager(kBf16, false, 200); }

// If this fails, the generator is at fault, and a mismatch above may be no more than rounding.
TEST_CASE("random networks lose less to rounding than their tolerance") {
  const testing::DeviceScope scope{Device::cpu};
  check_against_finer(kF32, kF64, true, 100);
  check_against_finer(kBf16, kF32, false, 200);
}
