#include "cuda/generated/region_source.h"

#include <fmt/format.h>
#include <reel/internal/fail.h>

#include <algorithm>
#include <set>

#include "cuda/generated/kernel.h"

// Value n of the region is `xn`, and what goes into reduction n is `termsn`.
namespace reel::cuda {
namespace {

using Level = ops::Region::Level;
using Step = ops::Region::Step;

class Writer {
 public:
  Writer(const ops::Region& region, std::span<const RegionPort> ports, std::int64_t elements)
      : region_(region), ports_(ports), elements_(elements), next_value_(region.input_count) {
    for (const Step& step : region.steps) {
      const bool is_late = step.level == Level::column && !step.reducer;
      for (const std::size_t argument : step.arguments) {
        if (argument < region.input_count) (is_late ? late_inputs_ : early_inputs_).insert(argument);
      }
      if (step.formula == nullptr) {
        each_row_ += fmt::format("    const auto x{} = at.draw(x{}[0], x{}[0]);\n", next_value_, step.arguments[0],
                                 step.arguments[1]);
      } else if (step.reducer) {
        write_reduction(step);
      } else {
        (is_late ? each_column_ : each_row_) +=
            computed(step, "x", next_value_, step.results, step.level == Level::element ? elements_ : 1);
      }
      write_stores(step);
    }
  }

  [[nodiscard]] RegionSource source() const {
    std::string fixed;
    std::string members;
    std::string loads;
    std::string names;
    std::string prefetches;
    for (const std::size_t input : early_inputs_) {
      if (!ports_[input].varies_by_row) {
        fixed += fmt::format("  const auto x{} = top.template {};\n", input, load(input, ports_[input].is_periodic));
        continue;
      }
      members += fmt::format("decltype(top.template {}) x{}; ", load(input, false), input);
      loads += fmt::format("at.template {}, ", load(input, false));
      if (ports_[input].step == "dense")
        prefetches += fmt::format("at.template prefetch<{}>({}); ", element_type(ports_[input].dtype), input);
      names += fmt::format("    const auto& x{0} = loaded.x{0};\n", input);
    }
    RegionSource source;
    source.rows = fmt::format(
        "[](const auto& loop) {{\n  const auto top = loop.first_row();\n{}{}  struct Loaded {{ {}}};\n"
        "  loop.each_row([&](const auto& at) {{ return Loaded{{{}}}; }}, [](const auto& at) {{ {}}},\n"
        "                [&](const auto& at, const Loaded& loaded) {{\n{}{}  }});\n{}}}",
        fixed, before_rows_, members, loads, prefetches, names, each_row_, after_rows_);
    if (each_column_.empty()) return source;
    source.columns = "[](const auto& loop, const auto& at) {\n";
    for (const std::size_t input : late_inputs_) {
      source.columns += fmt::format("    const auto x{} = at.template {};\n", input, load(input, false));
    }
    source.columns += shares_ + each_column_ + "}";
    return source;
  }

 private:
  [[nodiscard]] std::string load(std::size_t input, bool is_periodic) const {
    const std::string_view type = element_type(ports_[input].dtype);
    if (is_periodic) return fmt::format("load_periodic<{}>({})", type, input);
    return fmt::format("load<{}, Step::{}>({})", type, ports_[input].step, input);
  }

  /// Defines `count` values of each of the formula's results, named from `name` and `first`.
  [[nodiscard]] std::string computed(const Step& step, std::string_view name, std::size_t first,
                                     const std::vector<DType>& types, std::int64_t count) const {
    std::string source;
    std::string lane = formula_lines(
        *step.formula, step.compute,
        [&](std::size_t i) { return fmt::format("convert<T>(x{}[i])", step.arguments[i]); },
        [&](std::size_t i) {
          return step.arguments[i] < region_.input_count && ports_[step.arguments[i]].step == "number";
        });
    for (std::size_t i = 0; i < types.size(); ++i) {
      source += fmt::format("    Values<{}, {}> {}{};\n", element_type(types[i]), count, name, first + i);
      lane += fmt::format("      {}{}.lanes[i] = {}<{}>(v{});\n", name, first + i, step.reducer ? "convert" : "rounded",
                          element_type(types[i]), step.formula->result_lines()[i]);
    }
    return source + fmt::format("#pragma unroll\n    for (int i = 0; i < {}; ++i) {{\n      using T = {};\n{}    }}\n",
                                count, element_type(step.compute), lane);
  }

  void write_reduction(const Step& step) {
    const std::size_t terms = step.formula->result_lines().size();
    const std::string reducer = reducer_type(*step.reducer, step.accumulator);
    const bool is_across = step.level == Level::row;
    std::string& results = is_across ? each_row_ : each_column_;
    each_row_ += computed(step, "terms", next_reduction_, std::vector(terms, step.accumulator), elements_);
    for (std::size_t term = 0; term < terms; ++term, ++next_reduction_) {
      const std::size_t n = next_reduction_;
      if (is_across) {
        results += fmt::format("    const auto total{0} = at.template across<{1}>(terms{0});\n", n, reducer);
      } else {
        before_rows_ += fmt::format("  auto sums{} = loop.template start<{}>();\n", n, reducer);
        each_row_ += fmt::format("    at.down(sums{0}, terms{0});\n", n);
        after_rows_ += fmt::format("  loop.store_partials({}, sums{});\n", next_partial_, n);
        shares_ += fmt::format("    const auto share{} = at.template share<{}>({});\n", n, reducer, next_partial_++);
        results += fmt::format("    const auto total{0} = at.merged(share{0});\n", n);
      }
      const std::size_t each = step.results.size() / terms;
      for (std::size_t i = 0; i < each; ++i) {
        results += fmt::format(
            "    const Values<{0}, 1> x{1}{{{{rounded<{0}>(total{2}.finish(loop.{3}_divisor({4}), {5}))}}}};\n",
            element_type(step.results[term * each + i]), next_value_ + term * each + i, n, is_across ? "row" : "column",
            step.correction, i);
      }
    }
  }

  void write_stores(const Step& step) {
    for (const std::size_t end = next_value_ + step.results.size(); next_value_ < end; ++next_value_) {
      const auto target = std::ranges::find(region_.stored, next_value_);
      if (target == region_.stored.end()) continue;
      const std::size_t operand = region_.input_count + (target - region_.stored.begin());
      (step.level == Level::column ? each_column_ : each_row_) += fmt::format(
          "    {}at.template store<{}, Step::{}>({}, x{});\n", step.updates_state ? "if (loop.may_update()) " : "",
          element_type(ports_[operand].dtype), ports_[operand].step, operand, next_value_);
    }
  }

  const ops::Region& region_;
  std::span<const RegionPort> ports_;
  std::int64_t elements_;
  std::size_t next_value_;
  std::size_t next_reduction_ = 0;
  std::size_t next_partial_ = 0;
  std::set<std::size_t> early_inputs_;
  std::set<std::size_t> late_inputs_;
  std::string before_rows_;
  std::string each_row_;
  std::string after_rows_;
  /// All the loads of parts come before the first barrier, so that they are in flight together.
  std::string shares_;
  std::string each_column_;
};

}  // namespace

RegionSource region_source(const ops::Region& region, std::span<const RegionPort> ports, std::int64_t elements) {
  return Writer(region, ports, elements).source();
}

}  // namespace reel::cuda
