#include <reel/nn.h>

#include "support/gradients.h"
#include "support/kernels.h"

namespace reel::testing {
namespace {

Tensor snake(const Tensor& x, const Tensor& alpha) {
  return pointwise("snake", [](const Expr& v, const Expr& a) { return v + sin(a * v) * sin(a * v) / a; }, x, alpha);
}

DEVICE_TEST("a user's pointwise op is one kernel, broadcasts, and has derivatives of every order") {
  const Tensor x = randn({3, 4}), alpha = rand({4}) + 0.5;
  CHECK_CLOSE(snake(x, alpha), x + square(sin(alpha * x)) / alpha);
  CHECK(kernels_launched_by([&] { snake(x, alpha); }) == std::set<std::string>{"snake"});
  CHECK(gradcheck(snake, {x, alpha}));
  CHECK(gradgradcheck(snake, {x, alpha}));
  CHECK_SAME(pointwise("half", [](const Expr& v) { return v / 2; }, arange(2)), tensor({0.F, 0.5F}));
  CHECK_SAME(pointwise("second", [](const Expr&, const Expr& b) { return b; }, x, 2), full({3, 4}, 2.F));
}

MODE_TEST("numbers and branches that a formula captures never go stale") {
  const Parameter x{tensor({1.F, 2.F})};
  const auto step = mode([&](double slope, bool squared) {
    Tape tape;
    const Tensor y = pointwise("captures", [&](const Expr& v) { return slope * (squared ? v * v : v) + 1; }, x);
    return std::pair(y, tape.backward(sum(y))[x]);
  });
  for (int call = 0; call < 12; ++call) {
    const double slope = 1 + call % 5;
    const bool squared = call % 4 == 3;
    const auto [y, gradient] = step(slope, squared);
    CHECK_CLOSE(y, slope * pow(x, squared ? 2 : 1) + 1);
    CHECK_CLOSE(gradient, slope * (squared ? 2 * x : ones_like(x)));
  }
}

TEST_CASE("a formula with a bad name, a stray Expr or too many terms is refused") {
  const Tensor x = ones({2});
  const auto same = [](const Expr& v) { return v; };
  const auto chain = [](int length) {
    return [=](Expr v) {
      for (int i = 0; i < length; ++i) v = sin(v);
      return v;
    };
  };
  CHECK_ERROR(pointwise("a(){} void b", same, x), "letters, digits and underscores");
  CHECK_ERROR(pointwise("stray", [](const Expr& v) { return v + Expr::variable(); }, x), "from another call");
  CHECK_ERROR(pointwise("empty", [](const Expr&) { return Expr(); }, x), "empty");
  CHECK_ERROR(pointwise("long", chain(600), x), "the limit is 512");
  CHECK_ERROR(pointwise("endless", chain(1'000'000), x), "nested at most");
}

DEVICE_TEST("activation layers pass their settings on") {
  const Tensor x = tensor({{-2.F, 8.F}});
  CHECK_SAME(nn::ClippedReLU{3}(x), tensor({{0.F, 3.F}}));
  CHECK_SAME(nn::Hardtanh{-0.5, 4}(x), tensor({{-0.5F, 4.F}}));
  CHECK_CLOSE(nn::ELU{2}(x), elu(x, 2));
  CHECK_SAME(softplus(tensor({200.F}), {.threshold = 1000}), tensor({200.F}));
  CHECK_CLOSE(nn::Softplus{2, 1}(x), softplus(x, {.beta = 2, .threshold = 1}));
  const nn::Sequential net{nn::PReLU{2, 0.5}};
  CHECK_SAME(net(x), tensor({{-1.F, 8.F}}));
  CHECK(nn::parameters(net)[0].name() == "0.weight");
  CHECK_ERROR(nn::PReLU{0}, "num_parameters");
}

}  // namespace
}  // namespace reel::testing
