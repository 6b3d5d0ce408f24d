// Both devices share their formulas, so only values from elsewhere can show that a formula is wrong.
#include <reel/core/safetensors.h>

#include <cmath>
#include <map>
#include <set>

#include "ops/harness.h"

using namespace reel;
using namespace reel::testing;

namespace {

const std::map<std::string, Tensor>& fixture() {
  static const auto tensors = [] {
    std::set<Family> families;
    for (const OpCase& op : op_cases()) families.insert(op.family);
    std::map<std::string, Tensor> all;
    for (const Family family : families) {
      const std::string file = "ops/fixtures/" + std::string(to_string(family)) + ".safetensors";
      for (const auto& entry : load_safetensors(fixture_path(file))) all.insert(entry);
    }
    return all;
  }();
  return tensors;
}

/// What PyTorch made of one case in one scenario: "y" is its result, and "d0" the gradient of input 0.
class Reference {
 public:
  Reference(const OpCase& op, Scenario scenario) : prefix_(std::string(op.name) + '/' + to_string(scenario) + '/') {}

  [[nodiscard]] bool has(const std::string& slot) const { return fixture().contains(prefix_ + slot); }
  [[nodiscard]] bool refused() const { return has("refused"); }

  const Tensor& operator[](const std::string& slot) const {
    if (!has(slot)) throw std::runtime_error("no fixture " + prefix_ + slot + ": run make_fixture.py");
    return fixture().at(prefix_ + slot);
  }

  /// The stored tensors in the slots that `actual` fills.
  [[nodiscard]] Outcome outcome_like(Outcome actual) const {
    actual.result = (*this)["y"];
    for (std::size_t i = 0; i < actual.gradients.size(); ++i) {
      if (actual.gradients[i].defined()) actual.gradients[i] = (*this)["d" + std::to_string(i)];
    }
    return actual;
  }

  /// `actual`, with PyTorch's values where the fixture marks those as accidents of its own arithmetic.
  [[nodiscard]] Tensor excused(const Tensor& actual, const std::string& slot) const {
    if (!has(slot + " arbitrary")) return actual;
    return where((*this)[slot + " arbitrary"], (*this)[slot], actual.to(Device::cpu));
  }

 private:
  std::string prefix_;
};

std::string dtype_mismatch(const Tensor& actual, const Tensor& expected) {
  if (actual.dtype() == expected.dtype()) return {};
  return "dtype " + std::string(to_string(actual.dtype())) + ", expected " + std::string(to_string(expected.dtype()));
}

std::vector<Tensor> inputs_on_device(const OpCase& op, Scenario scenario, DType dtype) {
  return arrange(make_inputs(op, scenario), {.dtype = dtype}, default_device());
}

/// A large tensor in few numbers: the sums of the elements whose positions agree modulo 17.
Tensor folded(const Tensor& x) {
  std::vector<double> sums(17);
  const auto values = x.to_vector<double>();
  for (std::size_t i = 0; i < values.size(); ++i) sums[i % sums.size()] += values[i];
  return tensor(sums, {.dtype = DType::f64});
}

std::string empty_problem(const OpCase& op) {
  const Reference reference{op, Scenario::empty};
  const auto inputs = inputs_on_device(op, Scenario::empty, DType::f32);
  if (reference.refused()) return missing_error([&] { op(inputs); }, "");
  const Outcome actual = evaluate(op, inputs);
  return mismatch(actual, reference.outcome_like(actual), accuracy_of(DType::f32));
}

std::string specials_problem(const OpCase& op) {
  const Reference reference{op, Scenario::specials};
  const Outcome actual = evaluate(op, inputs_on_device(op, Scenario::specials, DType::f32));
  const std::string problem = mismatch(reference.excused(actual.result, "y"), reference["y"], Tolerance{1e-37, 2e-5});
  // With two special operands, a gradient depends on the order of its factors.
  if (!problem.empty() || op.inputs.size() > 1 || !actual.gradients[0].defined()) return about("result", problem);
  return about("gradient", mismatch(reference.excused(actual.gradients[0], "d0"), reference["d0"], 2e-5));
}

}  // namespace

TEST_CASE("case names are unique, and the fixture holds no others") {
  std::set<std::string> in_table;
  for (const OpCase& op : op_cases()) CHECK_MESSAGE(in_table.emplace(op.name).second, op.name);
  for (const auto& entry : fixture()) {
    const std::string& key = entry.first;
    CHECK_MESSAGE(in_table.contains(key.substr(0, key.find('/'))), key);
  }
}

OP_TEST("values and gradients match PyTorch") {
  run.each_case(Scenario::plain, "f64", [](const OpCase& op) {
    const Outcome actual = evaluate(op, inputs_on_device(op, Scenario::plain, DType::f64));
    const Outcome expected = Reference{op, Scenario::plain}.outcome_like(actual);
    return dtype_mismatch(actual.result, expected.result) + mismatch(actual, expected, accuracy_of(DType::f64));
  });
}

CPU_OP_TEST("large inputs match PyTorch") {
  for (const Scenario scenario : {Scenario::aligned, Scenario::odd}) {
    run.each_case(scenario, "f64, folded", [&](const OpCase& op) {
      Outcome actual = evaluate(op, make_inputs(op, scenario));
      actual.result = folded(actual.result);
      for (Tensor& gradient : actual.gradients) {
        if (gradient.defined()) gradient = folded(gradient);
      }
      return mismatch(actual, Reference{op, scenario}.outcome_like(actual), {.share = 1e-9, .least_scale = 1});
    });
  }
}

OP_TEST("empty inputs match PyTorch") { run.each_case(Scenario::empty, "f32", empty_problem); }

OP_TEST("integer and extreme inputs match PyTorch") {
  for (const Scenario scenario : {Scenario::i64, Scenario::i32, Scenario::u8, Scenario::boolean}) {
    run.each_case(scenario, "forward", [&](const OpCase& op) {
      const Reference reference{op, scenario};
      if (reference.refused()) return std::string{};  // Reel may define more than PyTorch does.
      const Tensor actual = op(inputs_on_device(op, scenario, DType::f32));
      return dtype_mismatch(actual, reference["y"]) + mismatch(actual, reference["y"]);
    });
  }
  run.each_case(Scenario::specials, "f32", specials_problem);
  for (const Scenario scenario :
       {Scenario::nan, Scenario::infinity, Scenario::negative_infinity, Scenario::huge, Scenario::tiny}) {
    run.each_case(scenario, "f32", [&](const OpCase& op) {
      const Reference reference{op, scenario};
      const Tensor actual = op(inputs_on_device(op, scenario, DType::f32));
      return mismatch(reference.excused(actual, "y"), reference["y"], accuracy_of(DType::f32));
    });
  }
}
