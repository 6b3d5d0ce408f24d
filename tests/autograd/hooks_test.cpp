#include <reel/autograd.h>

#include "support/testing.h"

namespace reel::testing {
namespace {

MODE_TEST("hooks see a tensor's whole gradient once, in order, and what they return goes on") {
  const Parameter x{tensor({1.F, 2.F})};
  const auto step = mode([&] {
    Tape tape;
    Tensors seen;
    const auto note = [&](const Tensor& gradient) { seen.push_back(gradient); };
    register_hook(x, note);
    const Tensor h = 2 * x;
    register_hook(h, note);
    register_hook(h, [](const Tensor& gradient) { return clamp(gradient, 0, 6); });
    register_hook(h, note);
    register_hook(3 * x, note);
    const Tensor gradient = tape.backward(sum(h * h + h))[x];
    seen.push_back(gradient);
    return stack(seen);
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    CHECK_SAME(step(), tensor({{5.F, 9.F}, {5.F, 6.F}, {10.F, 12.F}, {10.F, 12.F}}));
  }
}

DEVICE_TEST("a hook sees the true gradient under a loss scale") {
  const Parameter x{tensor({1.F, 2.F})};
  LossScale scale{{.init_scale = 1024}};
  Tape tape;
  const Tensor h = x.to(DType::f16);
  register_hook(h, [](const Tensor& gradient) { return clamp(gradient, 0, 3); });
  CHECK_SAME(tape.backward(sum(square(h)), scale)[x], tensor({2.F, 3.F}));
}

TEST_CASE("a hook ends with its tape, and does nothing without one") {
  const Parameter x{ones({1})};
  int calls = 0;
  register_hook(x, [&](const Tensor&) { ++calls; });
  for (const bool hooked : {true, false}) {
    Tape tape;
    if (hooked) register_hook(x, [&](const Tensor&) { ++calls; });
    tape.backward(x * x);
  }
  CHECK(calls == 1);
}

TEST_CASE("a hook that changes a gradient's shape, or writes to it, is an error") {
  const auto backward_with = [](const GradientHook& hook) {
    const Parameter x{ones({2})};
    Tape tape;
    register_hook(x, hook);
    tape.backward(sum(square(x)));
  };
  CHECK_ERROR(backward_with([](const Tensor& gradient) { return sum(gradient); }), "a hook returned []");
  CHECK_ERROR(backward_with([](const Tensor& gradient) { return gradient.mul_(2); }), "in place");
}

}  // namespace
}  // namespace reel::testing
