#include <reel/core/formula.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <map>
#include <unordered_map>

// Users' formulas are traced at every call and looked up by structure. A constant is compiled in until it is seen to
// change, and is an operand from then on, so a changing value neither goes stale nor compiles a kernel at each step.
namespace reel {
namespace {

using expr::Line;
using expr::Primitive;

constexpr std::size_t kMaxNameLength = 64;
constexpr std::size_t kMaxLines = 512;
/// `Positions` tells this many inputs apart, less the two that a derivative adds.
constexpr std::size_t kMaxOperands = 28;

/// The name becomes that of a kernel, in source code.
void check_name(std::string_view name) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  if (name.empty() || name.size() > kMaxNameLength || name.find_first_not_of(kAllowed) != std::string_view::npos) {
    fail("pointwise: the name '{}' must be 1 to {} letters, digits and underscores", name, kMaxNameLength);
  }
}

/// A line for each variable, and then one for each term.
struct Trace {
  std::vector<Line> lines;
  std::size_t result = 0;
};

Trace trace_of(std::string_view name, std::span<const Expr> variables, const Expr& result) {
  Trace trace{std::vector<Line>(variables.size())};
  std::unordered_map<const expr::Term*, std::size_t> lines;
  for (const Expr& variable : variables) lines.emplace(variable.term(), lines.size());
  const auto line_of = [&](const Expr& value) {
    const auto found = lines.find(value.term());
    if (found == lines.end()) fail("{}: the expression uses an Expr that is empty or from another call", name);
    return found->second;
  };
  for (const Expr& each : expr::in_evaluation_order({result})) {
    const expr::Term& term = *each.term();
    if (term.primitive == Primitive::variable) continue;
    Line line{.primitive = term.primitive, .constant = term.constant};
    for (std::size_t i = 0; i < arity_of(term.primitive); ++i) line.arguments[i] = line_of(term.arguments[i]);
    lines.emplace(&term, trace.lines.size());
    trace.lines.push_back(line);
  }
  if (trace.lines.size() > kMaxLines) {
    fail("{}: the expression has {} terms, but the limit is {}", name, trace.lines.size(), kMaxLines);
  }
  trace.result = line_of(result);
  return trace;
}

/// The formula for one structure of expression.
class UserFormula {
 public:
  /// Appends the constants that the formula takes as operands.
  const expr::Formula& specialize(const std::string& name, const Trace& trace, std::vector<Tensor>& operands) {
    if (formula_ == nullptr) first_ = trace.lines;
    std::vector<std::size_t> changing;
    for (std::size_t i = 0; i < first_.size(); ++i) {
      if (bits_of(first_[i]) != bits_of(trace.lines[i]) || std::ranges::binary_search(changing_, i)) {
        changing.push_back(i);
      }
    }
    if (operands.size() + changing.size() > kMaxOperands) {
      fail("{}: it has {} operands and {} numbers that change, but the limit is {} together", name, operands.size(),
           changing.size(), kMaxOperands);
    }
    if (formula_ == nullptr || changing != changing_) {
      changing_ = changing;
      formula_ = versions_.emplace_back(build(name, trace)).get();
    }
    for (const std::size_t line : changing_) operands.push_back(number(trace.lines[line].constant));
    return *formula_;
  }

 private:
  static std::uint64_t bits_of(const Line& line) { return std::bit_cast<std::uint64_t>(line.constant); }

  [[nodiscard]] std::unique_ptr<expr::Formula> build(const std::string& name, const Trace& trace) const {
    std::vector<Expr> values;
    std::vector<Expr> variables;
    for (const auto& [primitive, arguments, constant] : trace.lines) {
      const auto argument = [&](std::size_t i) { return i < arity_of(primitive) ? values[arguments[i]] : Expr(); };
      if (primitive == Primitive::variable || std::ranges::binary_search(changing_, values.size())) {
        values.push_back(variables.emplace_back(Expr::variable()));
      } else if (primitive == Primitive::constant) {
        values.emplace_back(constant);
      } else {
        values.emplace_back(primitive, argument(0), argument(1), argument(2));
      }
    }
    return std::make_unique<expr::Formula>(expr::Traits{name.c_str(), expr::Typing::floating}, variables,
                                           std::vector{values[trace.result]});
  }

  std::vector<Line> first_;
  std::vector<std::size_t> changing_;
  const expr::Formula* formula_ = nullptr;
  /// Tapes and cached kernels may still refer to the earlier ones.
  std::vector<std::unique_ptr<expr::Formula>> versions_;
};

const expr::Formula& formula_for(const std::string& name, const Trace& trace, std::vector<Tensor>& operands) {
  struct Known {
    std::mutex mutex;
    std::map<std::pair<std::string, std::vector<std::size_t>>, UserFormula> formulas;
  };
  static auto* const kKnown = new Known;
  std::vector<std::size_t> structure{trace.result};
  for (const Line& line : trace.lines) {
    structure.push_back(static_cast<std::size_t>(line.primitive));
    structure.insert(structure.end(), line.arguments.begin(), line.arguments.end());
  }
  const std::scoped_lock lock(kKnown->mutex);
  return kKnown->formulas[{name, structure}].specialize(name, trace, operands);
}

}  // namespace

Tensor detail::run_pointwise(std::string_view name, std::span<const Expr> variables, const Expr& result,
                             std::span<const Tensor> operands) {
  check_name(name);
  std::vector<Tensor> inputs(operands.begin(), operands.end());
  const expr::Formula& formula = formula_for(std::string(name), trace_of(name, variables, result), inputs);
  return map(formula, inputs);
}

}  // namespace reel
