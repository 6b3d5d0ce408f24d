#include <cmath>

#include "support/gradients.h"

namespace reel::testing {
namespace {

MODE_TEST("normal samples have their mean and deviation, and only rsample has a gradient") {
  const Parameter loc{tensor({-3.F, 10.F})}, scale{tensor({0.5F, 2.F})};
  const auto step = mode([&] {
    Tape tape;
    const Normal normal{loc, scale};
    CHECK_FALSE(tape.tracks(normal.sample()));
    const Tensor draws = normal.rsample({50'000});
    return std::pair(draws, tape.backward(sum(mean(square(draws), 0))));
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const auto [draws, gradients] = step();
    CHECK_CLOSE_TOL(mean(draws, 0), loc, 0.01);
    CHECK_CLOSE_TOL(stddev(draws, 0), scale, 0.01);
    CHECK_CLOSE_TOL(gradients[loc], 2 * loc, 0.01);
  }
  CHECK_CLOSE(Normal(0, 1).log_prob(0), tensor(-0.9189385F));
}

DEVICE_TEST("categorical samples follow the probabilities of their own row") {
  const Tensor probs = tensor({{0.1F, 0.9F, 0.F}, {0.5F, 0.2F, 0.3F}});
  const auto categorical = Categorical::from_probs(3 * probs);
  const Tensor draws = categorical.sample({200, 200});
  CHECK(draws.shape() == Shape{200, 200, 2});
  CHECK_CLOSE_TOL(mean(one_hot(draws, 3), {0, 1}, {.dtype = DType::f32}), probs, Tolerance{.absolute = 0.01});
  CHECK_CLOSE(categorical.probs(), probs);
  CHECK_SAME(categorical.mode(), tensor({1, 0}));
  CHECK(categorical.sample().shape() == Shape{2});
}

DEVICE_TEST("a category that is ruled out leaves entropy, divergence and their gradients finite") {
  const auto both = [](const Categorical& p) {
    return p.entropy() + kl_divergence(p, Categorical::from_logits(zeros({3})));
  };
  const Function of_logits = [&](const Tensors& t) { return both(Categorical::from_logits(t[0])); };
  const Function of_probs = [&](const Tensors& t) { return both(Categorical::from_probs(t[0])); };
  const Tensors by_logits = result_and_gradients(of_logits, {tensor({0.F, -INFINITY, 1.F})});
  CHECK_CLOSE(by_logits[0], tensor(std::log(3.F)));
  CHECK_CLOSE(by_logits[1], zeros({3}));
  const Tensors by_probs = result_and_gradients(of_probs, {tensor({0.25F, 0.F, 0.75F})});
  CHECK_CLOSE(by_probs[0], tensor(std::log(3.F)));
  CHECK_CLOSE(by_probs[1].slice(0, 0, 3, 2), zeros({2}));
  CHECK(isfinite(by_probs[1][1]).item<bool>());
}

DEVICE_TEST("bernoulli draws ones at the given rates") {
  const Tensor rates = tensor({0.F, 0.3F, 1.F});
  CHECK_CLOSE_TOL(mean(bernoulli(rates.expand({50'000, 3})), 0), rates, Tolerance{.relative = 0.03});
}

DEVICE_TEST("invalid parameters and values are errors") {
  CHECK_ERROR(Normal(0, tensor({1.F, 0.F})), "scale must be positive");
  CHECK_ERROR(Normal(zeros({2}), ones({3})), "do not broadcast");
  CHECK_ERROR(Categorical::from_probs(tensor({2.F, -1.F})), "negative probability");
  CHECK_ERROR(Categorical::from_probs(zeros({2})), "no possible category");
  CHECK_ERROR(Categorical::from_logits(tensor(1.F)), "no categories");
  CHECK_ERROR(Categorical::from_logits(zeros({2, 3})).log_prob(tensor({0, 3})), "value 3 is out of range");
  CHECK_ERROR(Categorical::from_logits(zeros({2, 3})).log_prob(tensor({{3}, {0}})), "value 3 is out of range");
  CHECK_ERROR(bernoulli(tensor({1.5F})), "outside [0, 1]");
}

}  // namespace
}  // namespace reel::testing
