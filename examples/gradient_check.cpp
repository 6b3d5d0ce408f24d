// A walk through the tools that check gradients: on a formula, on a custom function with a slip in it, on second
// derivatives and on a whole model. Last, the search for a NaN.
#include <fmt/core.h>
#include <reel/reel.h>

#include "common/command_line.h"

using namespace reel;

namespace {

/// An op in one line. Its gradient is derived, so there is nothing to get wrong.
Tensor softsign(const Tensor& x) {
  return pointwise("softsign", [](const Expr& a) { return a / (1 + abs(a)); }, x);
}

/// The same op with a backward pass by hand, which is right if `power` is 2.
CustomFunction softsign_by_hand(int power) {
  return {"softsign_by_hand",
          [](FunctionContext& context, const Tensors& x) -> Tensors {
            context.saved = x;
            return {x[0] / (1 + abs(x[0]))};
          },
          [power](const FunctionContext& context, const Tensors& dy) -> Tensors {
            return {dy[0] / pow(1 + abs(context.saved[0]), power)};
          }};
}

struct Net {
  nn::Conv2d conv{1, 4, 3};
  nn::BatchNorm2d norm{4};
  nn::Linear head{4 * 4 * 4, 3};

  Tensor operator()(const Tensor& x) const { return head(softsign(norm(conv(x))).flatten(1)); }
};

void show(const char* step, const GradcheckReport& report, bool should_pass) {
  fmt::print("{}\n   {}\n", step, to_string(report));
  if (report.passed != should_pass) throw Error("that check should have gone the other way");
}

void find_nan() {
  fmt::print("6. The length of a vector of zeros has no derivative. Which op is to blame?\n");
  set_detect_nan(true);
  const Parameter vector{zeros({3})};
  Tape tape;
  try {
    tape.backward(sqrt(sum(square(vector))));
  } catch (const NanError& error) {
    fmt::print("   {}\n", error.what());
    return;
  }
  throw Error("that should have produced a NaN");
}

void walk_through() {
  const Tensor x = randn({2, 3});
  show("1. A formula, against finite differences in f64.", gradcheck(softsign, {x}), true);
  show("2. A backward pass by hand that forgets a square.", gradcheck(softsign_by_hand(1), {x}), false);
  show("3. The same, corrected.", gradcheck(softsign_by_hand(2), {x}), true);
  show("4. Its second derivative, which a gradient penalty would need.", gradgradcheck(softsign_by_hand(2), {x}), true);

  const auto loss = [](Net& net, const Tensor& images, const Tensor& labels) {
    return cross_entropy(net(images), labels);
  };
  show("5. A model, by 20 elements of each parameter and input.",
       nn::gradcheck(Net{}, loss, {randn({4, 1, 6, 6}), randint(3, {4})}, {.max_elements = 20}), true);
  find_nan();
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): CLI11 throws only for ill-formed flags.
  CLI::App app{"Shows how to check gradients, and how to find a NaN.", "gradient_check"};
  return examples::run_on_device(app, argc, argv, walk_through);
}
