#include <reel/autograd.h>
#include <reel/nn/loss.h>

#include <cmath>

#include "support/testing.h"

// What the table of ops cannot reach: exact boundaries, and refusals.
namespace reel::testing {
namespace {

template <class Loss>
Tensor gradient_of(const Tensor& x, Loss loss) {
  Tape tape;
  tape.watch(x);
  return tape.backward(loss(x))[x];
}

MODE_TEST("an ignored label adds nothing to the loss, the mean or the gradient, whatever its logits") {
  const Tensor logits = tensor({{0.f, 0.f}, {-INFINITY, 5.f}});
  const auto step = mode([&](const Tensor& labels) {
    return cat({cross_entropy(logits, labels).view({1}),
                gradient_of(logits, [&](const Tensor& x) { return cross_entropy(x, labels); }).flatten()});
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    CHECK_CLOSE(step(tensor({1, -100})), tensor({std::log(2.f), 0.5f, -0.5f, 0.f, 0.f}));
  }
}

DEVICE_TEST("binary cross-entropy is finite at probabilities of 0 and 1, and refuses others") {
  const Tensor p = tensor({0.f, 1.f, 0.f, 1.f});
  const Tensor target = tensor({0.f, 1.f, 1.f, 0.f});
  CHECK_CLOSE(binary_cross_entropy(p, target, {Reduction::none}), tensor({0.f, 0.f, 100.f, 100.f}));
  CHECK(all(isfinite(gradient_of(p, [&](const Tensor& x) { return binary_cross_entropy(x, target); }))).item<bool>());
  CHECK_ERROR(binary_cross_entropy(p + 0.5, target), "outside [0, 1]");
}

DEVICE_TEST("binary cross-entropy with logits is accurate far out, and curved at zero") {
  const auto loss = [](const Tensor& x) { return binary_cross_entropy_with_logits(x, ones_like(x), {Reduction::sum}); };
  CHECK(loss(tensor({-1000.f})).item<double>() == 1000);
  CHECK(loss(tensor({30.f})).item<double>() / std::exp(-30) == doctest::Approx(1));
  const Tensor curvature = gradient_of(zeros({1}), [&](const Tensor& x) { return sum(gradient_of(x, loss)); });
  CHECK_CLOSE(curvature, tensor({0.25f}));
}

DEVICE_TEST("a target of zero adds nothing to the KL divergence or its gradient") {
  const auto loss = [](const Tensor& x) { return kl_div(x, tensor({0.f, 1.f}), {Reduction::sum}); };
  CHECK(loss(tensor({-INFINITY, -2.f})).item<double>() == 2);
  CHECK_CLOSE(gradient_of(tensor({-INFINITY, -2.f}), loss), tensor({0.f, -1.f}));
}

DEVICE_TEST("a 16-bit loss sums in f32") {
  const Tensor far = full({4}, 300, {.dtype = DType::f16});
  const Autocast half{DType::f16};
  CHECK(mse_loss(far, zeros_like(far)).item<double>() == 90000);
}

DEVICE_TEST("losses name what does not fit") {
  const Tensor x = ones({3, 2});
  const Tensor labels = zeros({3}, {.dtype = DType::i64});
  CHECK_ERROR(mse_loss(ones({3, 1}), ones({3})), "mse_loss: input [3, 1] and target [3] must have the same shape");
  CHECK_ERROR(huber_loss(x, x, {.delta = 0}), "huber_loss: delta is 0");
  CHECK_ERROR(binary_cross_entropy_with_logits(x, x, {.pos_weight = ones({3})}), "pos_weight [3] does not broadcast");
  CHECK_ERROR(cross_entropy(x, labels, {.weight = ones({3})}), "has 2 classes, but weight is [3]");
  CHECK_ERROR(cross_entropy(x, x, {.ignore_index = 0}), "ignore_index needs integer labels");
  CHECK_ERROR(nll_loss(x, labels - 1), "nll_loss: label -1 is out of range for 2 classes");
  CHECK_ERROR(gradient_of(ones({2}), [&](const Tensor& w) { return nll_loss(x, labels, {.weight = w}); }),
              "no gradient");
}

}  // namespace
}  // namespace reel::testing
