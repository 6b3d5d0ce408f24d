#include "support/gradients.h"

namespace reel::testing {
namespace {

Tensors save_inputs_and_cube(FunctionContext& context, const Tensors& x) {
  context.saved = x;
  return {x[0] * x[0] * x[0]};
}

CustomFunction cube_with(CustomFunction::Backward backward) {
  return {"cube", save_inputs_and_cube, std::move(backward)};
}

CustomFunction cube() {
  return cube_with([](const FunctionContext& context, const Tensors& dy) -> Tensors {
    return {3 * square(context.saved[0]) * dy[0]};
  });
}

Tensor gradient_of(const CustomFunction& function, const Tensor& x) {
  Tape tape;
  tape.watch(x);
  return tape.backward(sum(function(x)))[x];
}

MODE_TEST("a custom backward replaces the true gradient, and may outlive its function") {
  const Parameter x{tensor({0.4F, 1.6F})};
  const auto step = mode([&](double factor) {
    Tape tape;
    const Tensor y = CustomFunction(
        "straight_through", [](FunctionContext&, const Tensors& in) { return Tensors{round(in[0])}; },
        [factor](const FunctionContext&, const Tensors& dy) { return Tensors{factor * dy[0]}; })(x);
    return std::pair(y, tape.backward(sum(square(y)))[x]);
  });
  for (int call = 1; call <= kCallsToReplay; ++call) {
    const auto [y, gradient] = step(call);
    CHECK_SAME(y, tensor({0.F, 2.F}));
    CHECK_SAME(gradient, tensor({0.F, 4.F}) * call);
  }
}

DEVICE_TEST("a custom function takes and gives many tensors, and may return its input") {
  const CustomFunction many{
      "many",
      [](FunctionContext&, const Tensors& x) { return Tensors{x[0], x[0], x[0] + x[1], x[1], argmax(x[0]), x[0]}; },
      [](const FunctionContext& context, const Tensors& dy) {
        CHECK(context.needs_gradient == std::vector{true, false});
        return Tensors{dy[0] + 10 * dy[1] + 100 * sum(dy[2]) + 1000 * dy[5], {}};
      }};
  const Parameter x{ones({1})};
  Tape tape;
  const Tensors y = many.apply({x, ones({3})});
  CHECK_SAME(tape.backward(sum(y[0] + 2 * y[1] + 3 * y[5]))[x], tensor({3021.F}));
}

DEVICE_TEST("a custom function has second derivatives through its saved inputs and outputs, and through nothing else") {
  const Tensor x = randn({3});
  CHECK(gradgradcheck(cube(), {x}));
  const auto exponential = [](bool saves_output) {
    return CustomFunction(
        "exponential",
        [=](FunctionContext& context, const Tensors& in) {
          const Tensor y = exp(in[0]);
          context.saved = {saves_output ? y : y.clone()};
          return Tensors{y};
        },
        [](const FunctionContext& context, const Tensors& dy) { return Tensors{context.saved[0] * dy[0]}; });
  };
  CHECK(gradgradcheck(exponential(true), {x}));
  CHECK(gradcheck(exponential(false), {x}));
  CHECK_ERROR(gradgradcheck(exponential(false), {x}), "neither an input nor an output");
}

TEST_CASE("a custom function that would lose or spoil a gradient is an error") {
  const Parameter weight{ones({2})};
  const Tensor x = ones({2});
  const CustomFunction capturing{"capturing",
                                 [&](FunctionContext&, const Tensors& in) { return Tensors{in[0] * weight}; },
                                 [](const FunctionContext&, const Tensors& dy) { return dy; }};
  CHECK_ERROR(gradient_of(capturing, x), "pass it as an input");
  CHECK_SAME(capturing(x), x);
  CHECK_ERROR(gradient_of(cube_with([](const auto&, const auto&) { return Tensors{}; }), x),
              "0 gradients for 1 inputs");
  CHECK_ERROR(gradient_of(cube_with([](const auto&, const auto&) { return Tensors{ones({1})}; }), x), "returned [1]");
  const auto in_place = cube_with([](const auto&, const Tensors& dy) { return Tensors{dy[0].mul_(2)}; });
  CHECK_ERROR(result_and_gradients([&](const Tensors& t) { return in_place(t[0]); }, {x}), "in place");

  Tape tape;
  tape.watch(x);
  const Tensor loss = sum(cube()(x));
  detach(x).add_(1);
  CHECK_ERROR(tape.backward(loss), "cube needs its input [2], which was modified in place");
}

}  // namespace
}  // namespace reel::testing
