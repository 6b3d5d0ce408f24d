#include <reel/internal/formula.h>

#include <algorithm>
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

}  // namespace reel::expr
