// Each dtype, layout and device against contiguous f64 on the CPU, which pytorch_test.cpp ties to PyTorch.
#include "ops/harness.h"

using namespace reel;
using namespace reel::testing;

namespace {

std::string contract_problem(const std::vector<Tensor>& inputs, const Outcome& actual, const Variant& variant) {
  const DType dtype = actual.result.dtype();
  if (!variant.autocast && is_floating(dtype) && dtype != variant.dtype) {
    return "the result is " + std::string(to_string(dtype));
  }
  if (actual.result.device() != default_device()) return "the result is on the wrong device";
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& gradient = actual.gradients[i];
    if (gradient.defined() && (gradient.dtype() != inputs[i].dtype() || gradient.device() != default_device())) {
      return "gradient " + std::to_string(i) + " has the wrong dtype or device";
    }
  }
  return {};
}

std::string variant_problem(const OpCase& op, Scenario scenario, const Variant& variant) {
  const auto values = make_inputs(op, scenario);
  const auto exact_inputs = exact_copies(arrange(values, variant, Device::cpu));
  const auto inputs = arrange(values, variant, default_device());
  const Outcome actual = evaluate(op, inputs, variant);
  const Outcome exact = evaluate(op, exact_inputs, {.dtype = DType::f64, .layout = variant.layout});

  Accuracy accuracy = accuracy_of(variant.dtype, scenario);
  // Repeated values and unweighted sums make some results zero but for rounding.
  if (variant.layout == Layout::expanded) accuracy.least_scale = 1;
  std::string problem = contract_problem(inputs, actual, variant) + mismatch(actual, exact, accuracy);
  for (std::size_t i = 0; problem.empty() && i < inputs.size(); ++i) {
    problem = about("overwritten input " + std::to_string(i), mismatch(inputs[i], exact_inputs[i], 0.0));
  }
  return problem;
}

void check_variant(FamilyRun& run, const Variant& variant, Scenario scenario = Scenario::plain) {
  run.each_case(scenario, to_string(variant), [&](const OpCase& op) { return variant_problem(op, scenario, variant); });
}

}  // namespace

OP_TEST("f32 matches f64, with and without autocast") {
  check_variant(run, {.dtype = DType::f32});
  check_variant(run, {.dtype = DType::bf16, .autocast = true});
  check_variant(run, {.dtype = DType::f16, .layout = Layout::channels_last, .autocast = true});
}

OP_TEST("bf16 matches f64") {
  check_variant(run, {.dtype = DType::bf16});
  check_variant(run, {.dtype = DType::bf16, .layout = Layout::channels_last});
}

OP_TEST("f16 matches f64") { check_variant(run, {.dtype = DType::f16}); }

OP_TEST("misaligned inputs match aligned ones") {
  check_variant(run, {.dtype = DType::f32, .layout = Layout::offset});
  check_variant(run, {.dtype = DType::bf16, .layout = Layout::offset});
}

OP_TEST("strided inputs match contiguous ones") {
  for (const Layout layout : {Layout::padded, Layout::strided, Layout::expanded})
    check_variant(run, {.layout = layout});
}

OP_TEST("permuted inputs match contiguous ones") {
  for (const Layout layout : {Layout::transposed, Layout::channels_last}) check_variant(run, {.layout = layout});
}

OP_TEST("large aligned inputs match f64") {
  check_variant(run, {.dtype = DType::f32}, Scenario::aligned);
  check_variant(run, {.dtype = DType::bf16, .layout = Layout::channels_last}, Scenario::aligned);
}

OP_TEST("large odd inputs match f64") {
  check_variant(run, {.dtype = DType::f32, .layout = Layout::channels_last}, Scenario::odd);
  check_variant(run, {.dtype = DType::bf16}, Scenario::odd);
}
