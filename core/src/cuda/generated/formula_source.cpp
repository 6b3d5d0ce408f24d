#include "cuda/generated/formula_source.h"

#include <fmt/format.h>
#include <reel/internal/fail.h>

#include <algorithm>

#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

std::string expression(const expr::Line& line, DType compute, const std::vector<bool>& shared) {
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

std::string formula_lines(const expr::Formula& formula, DType compute,
                          const std::function<std::string(std::size_t)>& variable,
                          const std::function<bool(std::size_t)>& is_shared) {
  std::string source;
  std::vector<bool> shared;
  for (const expr::Line& line : formula.lines()) {
    const std::size_t i = shared.size();
    const bool is_variable = i < formula.arity();
    const auto arguments = std::span(line.arguments).first(arity_of(line.primitive));
    shared.push_back(is_variable ? is_shared(i) : std::ranges::all_of(arguments, [&](std::size_t each) -> bool {
      return shared[each];
    }));
    if (is_variable && !formula.reads(i)) continue;
    source +=
        fmt::format("      const T v{} = {};\n", i, is_variable ? variable(i) : expression(line, compute, shared));
  }
  return source;
}

std::string reducer_type(ops::Reducer reducer, DType dtype) {
  constexpr const char* kReducers[] = {"Sum", "Mean", "Product", "Variance", "Norm", "Max", "Min", "ArgMax", "ArgMin"};
  return fmt::format("{}<{}>", kReducers[static_cast<std::size_t>(reducer)], dtype);
}

std::string run_formula(const expr::Formula& formula, DType compute, std::int64_t width,
                        std::span<const Port> variables, std::span<const Port> results) {
  std::string loads;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (!formula.reads(i)) continue;
    loads += fmt::format("    const auto x{} = at.template load<{}, Step::{}>({});\n", i,
                         element_type(variables[i].dtype), variables[i].step, variables[i].operand);
  }
  std::string lane = formula_lines(
      formula, compute, [](std::size_t i) { return fmt::format("x{}.lanes[i]", i); },
      [&](std::size_t i) { return variables[i].step == "number" || variables[i].step == "same"; });
  std::string stores;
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
