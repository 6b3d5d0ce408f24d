#include <reel/autograd.h>
#include <reel/nn/ctc_loss.h>

#include <cmath>

#include "support/testing.h"

using namespace reel;
using testing::kCallsToReplay;

namespace {

constexpr CtcOptions kEach{.reduction = Reduction::none};

/// The losses, and the gradient of their sum.
std::pair<Tensor, Tensor> solve(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                                const Tensor& target_lengths, const CtcOptions& options = kEach) {
  Tape tape;
  tape.watch(log_probs);
  const Tensor losses = ctc_loss(log_probs, targets, input_lengths, target_lengths, options);
  return {losses, tape.backward(sum(losses))[log_probs]};
}

/// The definition: every path over the frames of `scores` [T, C] whose greedy reading is `target`.
double by_enumeration(const Tensor& scores, const std::vector<std::int64_t>& target, std::int64_t blank) {
  const std::vector<double> values = scores.to_vector<double>();
  const std::int64_t classes = scores.size(1);
  double total = 0;
  for (std::int64_t path = 0; path < std::llround(std::pow(classes, scores.size(0))); ++path) {
    std::vector<std::int64_t> spelled;
    double score = 0;
    for (std::int64_t t = 0, rest = path, last = blank; t < scores.size(0);
         ++t, last = rest % classes, rest /= classes) {
      score += values[t * classes + rest % classes];
      if (rest % classes != blank && rest % classes != last) spelled.push_back(rest % classes);
    }
    if (spelled == target) total += std::exp(score);
  }
  return -std::log(total);
}

}  // namespace

DEVICE_TEST("the CTC loss sums all paths that spell the target, for any blank") {
  const Tensor scores = randn({5, 3}, {DType::f64});
  for (const std::int64_t blank : {0, 1, 2}) {
    const std::int64_t a = (blank + 1) % 3;
    const std::int64_t b = (blank + 2) % 3;
    for (const auto& target :
         std::vector<std::vector<std::int64_t>>{{}, {a}, {a, a}, {a, b, a}, {b, b, b}, {a, a, b, b}}) {
      const Tensor loss =
          ctc_loss(scores, tensor(target), tensor(5), tensor(std::ssize(target)), {blank, Reduction::none});
      CHECK_CLOSE(loss, full({}, by_enumeration(scores, target, blank), {DType::f64}));
    }
  }
}

MODE_TEST("the CTC gradient follows the upstream gradient") {
  const auto step = mode([](double factor) {
    const Tensor logits = zeros({2, 1, 2});
    Tape tape;
    tape.watch(logits);
    const Tensor loss = ctc_loss(log_softmax(logits, 2), tensor({{1}}), tensor({2}), tensor({1}));
    return std::pair{loss, tape.backward(loss * factor)[logits]};
  });
  for (const double factor : {1.0, 1.0, 1.0, 0.5, 1.0, 0.5}) {
    const auto [loss, gradient] = step(factor);
    CHECK_CLOSE(loss, tensor(0.287682));
    CHECK_CLOSE(gradient, tensor({factor / 6, -factor / 6}).expand({2, 1, 2}));
  }
}

DEVICE_TEST("an infeasible CTC target has an infinite loss and no gradient, and spares its neighbours") {
  const Tensor x = log_softmax(randn({3, 4, 4}), 2);
  // Too long for any input, a repeat that needs one more frame, no frames at all, and a feasible one.
  const Tensor targets = tensor({{1, 2, 3, 1}, {2, 2, 0, 0}, {1, 0, 0, 0}, {3, 1, 0, 0}});
  const Tensor frames = tensor({3, 2, 0, 3});
  const Tensor lengths = tensor({4, 2, 1, 2});
  const auto [alone, gradient_alone] = solve(x.select(1, 3), tensor({3, 1}), tensor(3), tensor(2));
  for (const bool zero_infinity : {false, true}) {
    const auto [losses, gradient] = solve(x, targets, frames, lengths, {0, Reduction::none, zero_infinity});
    CHECK_SAME(losses.narrow(0, 0, 3), full({3}, zero_infinity ? 0.0 : INFINITY));
    CHECK_SAME(gradient.narrow(1, 0, 3), zeros({3, 3, 4}));
    CHECK_CLOSE(losses[3], alone);
    CHECK_CLOSE(gradient.select(1, 3), gradient_alone);
  }
}

DEVICE_TEST("an empty CTC target is spelled by blanks alone") {
  const Tensor x = log_softmax(randn({4, 2, 3}), 2);
  const Tensor none = zeros({2}, {DType::i64});
  const auto [losses, gradient] = solve(x, zeros({2, 0}, {DType::i64}), tensor({4, 0}), none);
  CHECK_CLOSE(losses, stack({-sum(x.select(2, 0).select(1, 0)), tensor(0.0)}));
  CHECK_CLOSE(gradient.select(1, 0), tensor({-1.0, 0.0, 0.0}).expand({4, 3}));
  CHECK_SAME(gradient.select(1, 1), zeros({4, 3}));
  CHECK_SAME(solve(zeros({0, 2, 3}), tensor({1}), none, tensor({0, 1})).first, tensor({0.0F, INFINITY}));
}

DEVICE_TEST("CTC ignores frames past the length, takes probabilities of zero, and passes NaN on") {
  const Tensor x = log_softmax(randn({5, 3, 3}), 2);
  const auto run = [&] { return solve(x, tensor({1, 1, 1}), tensor({3, 5, 5}), tensor({1, 1, 1})); };
  const auto [clean, clean_gradient] = run();
  x[4][0].fill_(NAN);
  x[2][1][0].fill_(-INFINITY);
  x[2][2][1].fill_(NAN);
  const auto [losses, gradient] = run();
  CHECK_CLOSE(losses[0], clean[0]);
  CHECK_CLOSE(gradient.select(1, 0), clean_gradient.select(1, 0));
  CHECK_CLOSE(losses[1], tensor(by_enumeration(x.select(1, 1), {1}, 0)));
  CHECK_CLOSE(gradient[2][1], tensor({0.0, -1.0, 0.0}));
  CHECK(std::isnan(losses[2].item<float>()));
}

DEVICE_TEST("CTC takes targets and lengths of any integer type, from the host too") {
  const Tensor x = log_softmax(randn({6, 2, 4}), 2);
  const Tensor expected = ctc_loss(x, tensor({{1, 2, -7}, {3, 3, 1}}), tensor({4, 6}), tensor({2, 3}));
  for (const DType dtype : {DType::i64, DType::i32, DType::u8}) {
    const TensorOptions on_host{dtype, Device::cpu};
    CHECK_CLOSE(ctc_loss(x, tensor({1, 2, 3, 3, 1}, on_host), tensor({4, 6}, on_host), tensor({2, 3}, on_host)),
                expected);
  }
}

DEVICE_TEST("one compiled CTC step serves changing labels and lengths") {
  const auto step = compile([](const auto&... arguments) { return solve(arguments...); });
  for (int call = 0; call < 3 * kCallsToReplay; ++call) {
    const Tensor x = log_softmax(randn({9, 6, 5}), 2);
    const Tensor targets = randint(1, 5, {6, 4});
    const Tensor frames = randint(2, 10, {6});
    const Tensor lengths = randint(5, {6});
    const auto [losses, gradient] = step(x, targets, frames, lengths);
    const auto exact = solve(x.to(Device::cpu, DType::f64), targets, frames, lengths);
    CHECK_CLOSE(losses, exact.first);
    CHECK_CLOSE(gradient, exact.second);
  }
  CHECK(step.stats().planned == 1);
}

DEVICE_TEST("bad CTC arguments are named") {
  const Tensor x = zeros({4, 2, 3});
  const Tensor targets = tensor({{1, 2}, {2, 1}});
  const Tensor two = tensor({2, 2});
  CHECK_ERROR(ctc_loss(zeros({4}), targets, two, two), "log_probs has shape [4], but must be [T, N, C]");
  CHECK_ERROR(ctc_loss(x.to(DType::i64), targets, two, two), "floating");
  CHECK_ERROR(ctc_loss(x, targets, two, two, {.blank = 3}), "blank is 3, but log_probs [4, 2, 3] has 3 classes");
  CHECK_ERROR(ctc_loss(x, targets.to(DType::f32), two, two), "targets [2, 2] is f32");
  CHECK_ERROR(ctc_loss(x, tensor({{1, 2}}), two, two), "targets has shape [1, 2], but must be padded, [2, S]");
  CHECK_ERROR(ctc_loss(x, targets, tensor({4}), two), "input_lengths has shape [1], but must be [2]");
  CHECK_ERROR(ctc_loss(x, targets, two, {}), "target_lengths is an undefined tensor");
  CHECK_ERROR(ctc_loss(x, targets, tensor({2, 5}), two), "input_lengths holds 5, but must be from 0 to the 4 frames");
  CHECK_ERROR(ctc_loss(x, targets, two, tensor({-1, 2})), "target_lengths holds -1");
  CHECK_ERROR(ctc_loss(x, targets, two, tensor({2, 3})), "target_lengths holds 3");
  CHECK_ERROR(ctc_loss(x, tensor({1, 2, 1}), two, two), "add up to 4, but the targets hold 3");
  CHECK_ERROR(ctc_loss(x, tensor({1, 2, 1, 2, 1}), two, two), "add up to 4, but the targets hold 5");
  CHECK_ERROR(ctc_loss(x, tensor({{1, 2}, {3, 1}}), two, two), "label 3 is out of range for 3 classes");
  CHECK_ERROR(ctc_loss(x, tensor({{1, 2}, {0, 1}}), two, two), "sample 1 holds 0, which is the blank");
}

DEVICE_TEST("greedy CTC decoding merges runs and then drops blanks") {
  using Strings = std::vector<std::vector<std::int64_t>>;
  const Tensor scores = one_hot(tensor({{1, 1, 0, 1, 2, 2}, {0, 0, 2, 0, 0, 1}}).t(), 3).to(DType::f32);
  CHECK(ctc_greedy_decode(scores) == Strings{{1, 1, 2}, {2, 1}});
  CHECK(ctc_greedy_decode(scores, {.blank = 2}) == Strings{{1, 0, 1}, {0, 0, 1}});
  CHECK(ctc_greedy_decode(scores, {.input_lengths = tensor({4, 0})}) == Strings{{1, 1}, {}});
  CHECK(ctc_greedy_decode(scores.select(1, 1)) == Strings{{2, 1}});
  CHECK(ctc_greedy_decode(zeros({0, 2, 3})) == Strings{{}, {}});
  CHECK_ERROR(ctc_greedy_decode(scores, {.blank = -1}), "blank is -1");
  CHECK_ERROR(ctc_greedy_decode(scores, {.input_lengths = tensor({7, 1})}), "input_lengths holds 7");
}
