#include <reel/internal/formula.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace reel::expr {
namespace {

void visit(const Expr& expr, std::unordered_set<const Term*>& seen, std::vector<Expr>& order) {
  if (expr.term() == nullptr || !seen.insert(expr.term()).second) return;
  for (const Expr& argument : expr.term()->arguments) visit(argument, seen, order);
  order.push_back(expr);
}

}  // namespace

std::vector<Expr> in_evaluation_order(const std::vector<Expr>& roots) {
  std::unordered_set<const Term*> seen;
  std::vector<Expr> order;
  for (const Expr& root : roots) visit(root, seen, order);
  return order;
}

Formula::Formula(const Traits& traits, std::vector<Expr> variables, std::vector<Expr> results)
    : name_(traits.name), traits_(traits), variables_(std::move(variables)), results_(std::move(results)) {
  traits_.name = name_.c_str();

  std::unordered_map<const Term*, std::size_t> line_of;
  for (const Expr& variable : variables_) {
    line_of[variable.term()] = lines_.size();
    lines_.emplace_back();
  }
  for (const Expr& expr : in_evaluation_order(results_)) {
    const Term& term = *expr.term();
    if (term.primitive == Primitive::variable) continue;
    Line line{.primitive = term.primitive, .constant = term.constant};
    for (std::size_t i = 0; i < arity_of(term.primitive); ++i) line.arguments[i] = line_of.at(term.arguments[i].term());

    const auto repeated = std::ranges::find_if(lines_, [&](const Line& other) {
      return other.primitive == line.primitive && other.arguments == line.arguments && other.constant == line.constant;
    });
    line_of[&term] = repeated - lines_.begin();
    if (repeated == lines_.end()) lines_.push_back(line);
  }
  for (const Expr& result : results_) result_lines_.push_back(line_of.at(result.term()));
}

bool Formula::reads(std::size_t variable) const {
  const auto is_argument = [&](const Line& line) {
    const auto* end = line.arguments.begin() + arity_of(line.primitive);
    return std::find(line.arguments.begin(), end, variable) != end;
  };
  return std::ranges::any_of(lines_, is_argument) || std::ranges::count(result_lines_, variable) > 0;
}

std::vector<Expr> Formula::applied_to(std::span<const Expr> arguments, const std::map<std::size_t, Expr>& known) const {
  std::vector<Expr> values(arguments.begin(), arguments.end());
  for (const Line& line : std::span(lines_).subspan(arity())) {
    const auto argument = [&](std::size_t i) {
      return i < arity_of(line.primitive) ? values[line.arguments[i]] : Expr();
    };
    values.push_back(line.primitive == Primitive::constant
                         ? Expr(line.constant)
                         : Expr(line.primitive, argument(0), argument(1), argument(2)));
    if (const auto given = known.find(values.size() - 1); given != known.end()) values.back() = given->second;
  }
  std::vector<Expr> results;
  results.reserve(result_lines_.size());
  for (const std::size_t line : result_lines_) results.push_back(values[line]);
  return results;
}

std::vector<Expr> new_variables(std::size_t count) {
  std::vector<Expr> variables(count);
  std::ranges::generate(variables, Expr::variable);
  return variables;
}

const Formula& interned(const Traits& traits, std::vector<Expr> variables, std::vector<Expr> results) {
  struct Known {
    std::mutex mutex;
    std::map<std::pair<std::string, std::vector<std::size_t>>, std::unique_ptr<Formula>> formulas;
  };
  static auto* const kKnown = new Known;
  auto formula = std::make_unique<Formula>(traits, std::move(variables), std::move(results));
  std::vector<std::size_t> structure{static_cast<std::size_t>(traits.typing), formula->lines().size()};
  for (const auto& [primitive, arguments, constant] : formula->lines()) {
    structure.insert(structure.end(), {static_cast<std::size_t>(primitive), arguments[0], arguments[1], arguments[2],
                                       std::bit_cast<std::size_t>(constant)});
  }
  structure.insert(structure.end(), formula->result_lines().begin(), formula->result_lines().end());
  const std::scoped_lock lock(kKnown->mutex);
  return *kKnown->formulas.try_emplace({traits.name, structure}, std::move(formula)).first->second;
}

}  // namespace reel::expr
