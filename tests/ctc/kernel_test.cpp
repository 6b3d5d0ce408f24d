// Each kernel against the f64 result on the CPU.
#include <reel/autograd.h>
#include <reel/nn/ctc_loss.h>

#include <random>

#include "support/kernels.h"
#include "support/testing.h"

using namespace reel;

namespace {

struct Sizes {
  std::int64_t frames, batch, classes, labels;
  /// The deviation of the logits.
  double spread = 1;
};

struct Batch {
  Tensor log_probs, targets, input_lengths, target_lengths;
  std::int64_t blank;

  /// The first sample is as long as can be.
  Batch(const Sizes& sizes, std::int64_t blank)
      : log_probs(log_softmax(randn({sizes.frames, sizes.batch, sizes.classes}) * sizes.spread, 2)),
        targets((randint(1, sizes.classes, {sizes.batch, sizes.labels}) + blank) % sizes.classes),
        input_lengths(randint(sizes.frames / 2, sizes.frames + 1, {sizes.batch})),
        target_lengths(randint(sizes.labels + 1, {sizes.batch})),
        blank(blank) {
    input_lengths[0].fill_(sizes.frames);
    target_lengths[0].fill_(sizes.labels);
  }

  [[nodiscard]] Tensor losses_of(const Tensor& x) const {
    return ctc_loss(x, targets, input_lengths, target_lengths, {blank, Reduction::none});
  }

  [[nodiscard]] std::pair<Tensor, Tensor> solve(const Tensor& x) const {
    Tape tape;
    tape.watch(x);
    const Tensor losses = losses_of(x);
    return {losses, tape.backward(sum(losses))[x]};
  }

  void check() const {
    const auto [exact_losses, exact_gradient] = solve(log_probs.to(Device::cpu, DType::f64));
    const auto [losses, gradient] = solve(log_probs);
    CHECK_CLOSE(losses, exact_losses);
    CHECK_CLOSE(losses_of(log_probs), exact_losses);
    // A gradient is the exponential of a difference of sums as large as the loss, each rounded at every frame.
    const auto largest = amax(where(isfinite(exact_losses), abs(exact_losses), 0)).item<double>();
    const double rounding = testing::epsilon(log_probs.dtype()) * (largest + 10) * std::sqrt(log_probs.size(0));
    CHECK_CLOSE_TOL(gradient, exact_gradient, 2 * rounding);
  }
};

}  // namespace

DEVICE_TEST("CTC of random sizes, strides and blanks matches f64") {
  std::mt19937 random(1);
  const auto between = [&](std::int64_t low, std::int64_t high) {
    return low + std::int64_t(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 40; ++trial) {
    CAPTURE(trial);
    const Sizes sizes{between(1, 40), between(1, 9), between(2, 40), between(0, 20), trial % 4 == 0 ? 12.0 : 1.0};
    Batch batch(sizes, trial % 3 == 2 ? between(0, sizes.classes - 1) : 0);
    if (trial % 5 == 1) batch.log_probs = batch.log_probs.permute({1, 2, 0}).contiguous().permute({2, 0, 1});
    if (trial % 7 == 3) batch.log_probs = batch.log_probs - 2 * rand({sizes.frames, sizes.batch, 1});
    batch.check();
  }
}

CUDA_TEST("CTC of long inputs, long targets, large batches and many classes matches f64") {
  for (const Sizes& sizes : std::vector<Sizes>{{600, 2, 30, 255},
                                               {1000, 2, 30, 20, 5},
                                               {300, 2, 30, 120, 7},
                                               {1200, 2, 30, 600},
                                               {12, 700, 6, 4},
                                               {30, 3, 6000, 10}}) {
    for (const std::int64_t blank : {0, 1}) {
      INFO(sizes.frames, " frames, blank ", blank);
      Batch(sizes, blank).check();
    }
  }
}

CUDA_TEST("CTC in f64 matches the CPU") {
  Batch batch({50, 5, 7, 12}, 0);
  batch.log_probs = batch.log_probs.to(DType::f64);
  batch.check();
}

CUDA_TEST("CTC runs on cuDNN within its limits") {
  const auto kernels_of = [](const Batch& batch) {
    return testing::kernels_launched_by([&] { static_cast<void>(batch.solve(batch.log_probs)); });
  };
  set_deterministic(true);  // No earlier timing has a say.
  CHECK(kernels_of({{21, 3, 11, 5}, 0}).contains("cudnn ctc_loss"));
  CHECK(kernels_of({{21, 3, 11, 5}, 1}).contains("ctc_loss"));
  CHECK(kernels_of({{300, 1, 11, 256}, 0}).contains("ctc_loss"));
  set_deterministic(false);
}

DEVICE_TEST("CTC repeats bit for bit") {
  set_deterministic(true);
  for (const std::int64_t blank : {0, 1}) {
    const Batch batch({40, 8, 4, 15}, blank);
    const auto [losses, gradient] = batch.solve(batch.log_probs);
    const auto [again, gradient_again] = batch.solve(batch.log_probs);
    CHECK_SAME(again, losses);
    CHECK_SAME(gradient_again, gradient);
  }
  set_deterministic(false);
}

DEVICE_TEST("under two tapes, CTC has the same values and a finite second derivative") {
  const Batch batch({220, 3, 5, 90}, 0);
  const Tensor& x = batch.log_probs;
  const auto [losses, gradient] = batch.solve(x);
  Tape outer;
  outer.watch(x);
  const auto [nested_losses, nested_gradient] = batch.solve(x);
  CHECK_CLOSE(nested_losses, losses);
  CHECK_CLOSE_TOL(nested_gradient, gradient, 1e-3);
  CHECK(all(isfinite(outer.backward(sum(square(nested_gradient)))[x])).item<bool>());
}
