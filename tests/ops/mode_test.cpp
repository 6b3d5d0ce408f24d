// The ways to run an op that must not change what it gives.
#include <reel/autograd.h>

#include "ops/harness.h"

using namespace reel;
using namespace reel::testing;

namespace {

std::string compiled_problem(const OpCase& op, const Variant& variant) {
  const auto step = compile(
      [&](const std::vector<Tensor>& inputs, const Tensor& weights) { return evaluate(op, inputs, variant, weights); });

  // All calls come before any check: a later call must not touch an earlier result.
  std::vector<Outcome> eager;
  std::vector<Outcome> compiled;
  for (std::uint64_t call = 0; call <= kCallsToReplay; ++call) {
    const auto inputs = arrange(make_inputs(op, Scenario::plain, call), variant, default_device());
    eager.push_back(evaluate(op, inputs, variant));
    compiled.push_back(step(inputs, loss_weights(eager.back().result)));
  }

  Accuracy accuracy = accuracy_of(variant.dtype);
  accuracy.least_scale = 1;
  for (std::size_t call = 0; call < eager.size(); ++call) {
    const std::string problem = mismatch(compiled[call], eager[call], accuracy);
    if (!problem.empty()) return about("call " + std::to_string(call), problem);
  }
  return step.stats().replayed == 0 ? "never replayed" : "";
}

void check_compiled(FamilyRun& run, const Variant& variant) {
  run.each_case(Scenario::plain, to_string(variant), [&](const OpCase& op) { return compiled_problem(op, variant); });
}

}  // namespace

OP_TEST("compiled matches eager") {
  check_compiled(run, {.dtype = DType::f32});
  check_compiled(run, {.dtype = DType::f32, .layout = Layout::offset});
  check_compiled(run, {.dtype = DType::bf16, .layout = Layout::channels_last, .autocast = true});
}

// Kernels that left a part of a result unwritten could set it off.
OP_TEST("NaN detection raises no false alarm") {
  set_detect_nan(true);
  run.each_case(Scenario::plain, "f32", [](const OpCase& op) {
    evaluate(op, arrange(make_inputs(op), {.dtype = DType::f32}, default_device()));
    return std::string{};
  });
  set_detect_nan(false);
}

OP_TEST("checkpointed matches plain") {
  run.each_case(Scenario::plain, "f32", [](const OpCase& op) {
    const auto inputs = arrange(make_inputs(op), {.dtype = DType::f32}, default_device());
    return mismatch(checkpoint([&] { return evaluate(op, inputs); }), evaluate(op, inputs), accuracy_of(DType::f32));
  });
}
