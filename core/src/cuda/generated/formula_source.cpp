#include "cuda/generated/formula_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

/// For each line, whether all lanes have the same value.
std::vector<bool> shared_lines(const expr::Formula& formula, std::span<const Port> variables) {
  std::vector<bool> shared;
  for (const expr::Line& line : formula.lines()) {
    if (shared.size() < variables.size()) {
      const Port& variable = variables[shared.size()];
      shared.push_back(variable.step == "number" || variable.step == "same");
    } else {
      const auto arguments = std::span(line.arguments).first(arity_of(line.primitive));
      shared.push_back(std::ranges::all_of(arguments, [&](std::size_t argument) -> bool { return shared[argument]; }));
    }
  }
  return shared;
}

std::string expression(const expr::Line& line, std::size_t index, DType compute, const std::vector<bool>& shared) {
  if (line.primitive == expr::Primitive::variable) return fmt::format("x{}.lanes[i]", index);
  if (line.primitive == expr::Primitive::constant) {
    return fmt::format("convert<T>(bit_cast<f64>({:#x}UL))", std::bit_cast<std::uint64_t>(line.constant));
  }
  const auto arguments = std::span(line.arguments).first(arity_of(line.primitive));
  const bool has_shortcuts = line.primitive == expr::Primitive::pow && is_floating(compute) && shared[arguments[1]];
  return fmt::format("{}(v{})", has_shortcuts ? "pow_by_shared" : name_of(line.primitive), fmt::join(arguments, ", v"));
}

}  // namespace

Port Port::of(std::size_t index, const Access& operand, bool moves, bool is_packed) {
  if (operand.is_number) return {index, operand.dtype == DType::f64 ? DType::f64 : DType::i64, "number"};
  if (is_packed) return {index, operand.dtype, "dense"};
  return {index, operand.dtype, moves ? "strided" : "same"};
}

std::string run_formula(const expr::Formula& formula, DType compute, std::int64_t width,
                        std::span<const Port> variables, std::span<const Port> results) {
  const std::vector<bool> shared = shared_lines(formula, variables);
  std::string loads;
  std::string lane;
  std::string stores;
  for (std::size_t i = 0; i < formula.lines().size(); ++i) {
    if (i < variables.size()) {
      if (!formula.reads(i)) continue;
      loads += fmt::format("    const auto x{} = at.template load<{}, Step::{}>({});\n", i,
                           element_type(variables[i].dtype), variables[i].step, variables[i].operand);
    }
    lane += fmt::format("      const T v{} = {};\n", i, expression(formula.lines()[i], i, compute, shared));
  }
  for (std::size_t i = 0; i < formula.result_lines().size(); ++i) {
    lane += fmt::format("      y.results[{}].lanes[i] = v{};\n", i, formula.result_lines()[i]);
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    stores += fmt::format("    at.template store<{}, Step::{}>({}, y.results[{}]);\n", element_type(results[i].dtype),
                          results[i].step, results[i].operand, i);
  }
  return fmt::format(
      "run([](const auto& at) {{\n    using T = {0};\n{1}    Computed<T, {2}, {3}> y;\n#pragma unroll\n"
      "    for (int i = 0; i < {2}; ++i) {{\n{4}    }}\n{5}    return y;\n  }})",
      element_type(compute), loads, width, formula.result_lines().size(), lane, stores);
}

}  // namespace reel::cuda
