// Writes the inputs of one family's cases in every scenario to one file, for make_fixture.py.
#include <reel/core/safetensors.h>

#include <cstdio>
#include <stdexcept>

#include "ops/table/scenario.h"

namespace reel::testing {
namespace {

NamedTensors all_inputs(std::string_view family) {
  NamedTensors named;
  for (const OpCase& op : op_cases()) {
    if (to_string(op.family) != family) continue;
    for (int number = 0; number < kScenarioCount; ++number) {
      const auto scenario = static_cast<Scenario>(number);
      if (!applies(op, scenario)) continue;
      const auto inputs = make_inputs(op, scenario);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::string slot = std::to_string(i) + (op.inputs[i].differentiable ? "" : " constant");
        named.emplace_back(std::string(op.name) + '/' + to_string(scenario) + '/' + slot, inputs[i]);
      }
    }
  }
  return named;
}

}  // namespace
}  // namespace reel::testing

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: write_op_inputs FAMILY FILE");
  reel::save_safetensors(argv[2], reel::testing::all_inputs(argv[1]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
