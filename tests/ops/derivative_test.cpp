#include <reel/autograd.h>

#include "ops/harness.h"

using namespace reel;
using namespace reel::testing;

namespace {

using Function = std::function<Tensor(const std::vector<Tensor>&)>;

/// Checks `function` of the inputs of `op`, by those that are differentiable.
std::string gradcheck_problem(const OpCase& op, const Function& function) {
  if ((op.traits & kKinked) != 0 || !has_gradients(op)) return {};
  const auto inputs = make_inputs(op);
  std::vector<Tensor> variables;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.inputs[i].differentiable) variables.push_back(inputs[i]);
  }
  const auto of_variables = [&](const std::vector<Tensor>& values) {
    auto all = inputs;
    auto next = values.begin();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (op.inputs[i].differentiable) all[i] = *next++;
    }
    return function(all);
  };
  const GradcheckReport report = gradcheck(of_variables, variables, {.rtol = 1e-5});
  return report ? std::string{} : to_string(report);
}

/// The gradients, and a product of the Hessian with a vector.
Outcome second_order(const OpCase& op, const std::vector<Tensor>& inputs) {
  Tape tape;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.inputs[i].differentiable) tape.watch(inputs[i]);
  }
  Outcome outcome{.result = joined_gradients(op, inputs), .gradients = std::vector<Tensor>(inputs.size())};
  if (!tape.tracks(outcome.result)) return outcome;
  const Gradients gradients = tape.backward(sum(outcome.result * loss_weights(outcome.result)));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.inputs[i].differentiable) outcome.gradients[i] = gradients[inputs[i]];
  }
  return outcome;
}

}  // namespace

CPU_OP_TEST("first derivatives match finite differences") {
  run.each_case(Scenario::plain, "f64", [](const OpCase& op) { return gradcheck_problem(op, op); });
}

CPU_OP_TEST("second derivatives match finite differences") {
  run.each_case(Scenario::plain, "f64", [](const OpCase& op) {
    return gradcheck_problem(op, [&](const std::vector<Tensor>& inputs) { return joined_gradients(op, inputs); });
  });
}

// In f32 the GPU runs the first pass through its libraries, whose gradients cannot be differentiated again.
OP_TEST("second derivatives in f32 match f64") {
  run.each_case(Scenario::plain, "f32", [](const OpCase& op) {
    if (!has_gradients(op)) return std::string{};
    const auto inputs = arrange(make_inputs(op), {.dtype = DType::f32}, default_device());
    const Accuracy accuracy{.share = 4 * accuracy_of(DType::f32).share, .least_scale = 1};
    return mismatch(second_order(op, inputs), second_order(op, exact_copies(inputs)), accuracy);
  });
}
