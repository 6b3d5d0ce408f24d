#include <reel/internal/formula.h>

#include <algorithm>
#include <numbers>
#include <unordered_map>

namespace reel::expr {
namespace {

using Adjoints = std::unordered_map<const Term*, Expr>;

Expr share_of_winner(const Expr& loses, const Expr& ties, const Expr& g) {
  return where(loses, 0, where(ties, g * 0.5, g));
}

/// What each argument of `term` gets of the gradient `g`, given the term's value `y`. An empty `Expr` is zero.
std::array<Expr, 3> pull_back(const Term& term, const Expr& y, const Expr& g) {
  const auto& [a, b, c] = term.arguments;
  switch (term.primitive) {
    case Primitive::neg: return {-g};
    case Primitive::abs: return {g * sign(a)};
    case Primitive::exp: return {g * y};
    case Primitive::expm1: return {g * (y + 1)};
    case Primitive::log: return {g / a};
    case Primitive::log1p: return {g / (a + 1)};
    case Primitive::sqrt: return {g / (2 * y)};
    case Primitive::rsqrt: return {-0.5 * g * y * y * y};
    case Primitive::sin: return {g * cos(a)};
    case Primitive::cos: return {-g * sin(a)};
    case Primitive::tanh: return {g * (1 - y * y)};
    case Primitive::sigmoid: return {g * y * (1 - y)};
    case Primitive::erf: return {g * (2 * std::numbers::inv_sqrtpi) * exp(-a * a)};
    case Primitive::add: return {g, g};
    case Primitive::sub: return {g, -g};
    case Primitive::mul: return {g * b, g * a};
    case Primitive::div: return {g / b, -g * (a / b) / b};
    case Primitive::mod: return {g, -g * floor_div(a, b)};
    case Primitive::pow: return {where(b == 0, 0, g * b * pow(a, b - 1)), where(a == 0 && b >= 0, 0, g * y * log(a))};
    case Primitive::maximum: return {share_of_winner(a < b, a == b, g), share_of_winner(b < a, a == b, g)};
    case Primitive::minimum: return {share_of_winner(a > b, a == b, g), share_of_winner(b > a, a == b, g)};
    case Primitive::where: return {Expr(), where(a, g, 0), where(a, 0, g)};
    case Primitive::variable:
    case Primitive::constant:
    case Primitive::floor:
    case Primitive::ceil:
    case Primitive::round:
    case Primitive::floor_div:
    case Primitive::lt:
    case Primitive::le:
    case Primitive::eq:
    case Primitive::ne: break;
  }
  return {};
}

/// Reverse mode over the expression. The root's value is the variable `y`, so it is read back and not recomputed.
Adjoints differentiate(const Expr& root, const Expr& y, const Expr& dy) {
  Adjoints adjoints{{root.term(), dy}};
  const std::vector<Expr> order = in_evaluation_order({root});
  for (std::size_t position = order.size(); position-- > 0;) {
    const Term& term = *order[position].term();
    if (!adjoints.contains(&term)) continue;
    const auto shares = pull_back(term, &term == root.term() ? y : order[position], adjoints.at(&term));
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (shares[i].term() == nullptr) continue;
      const auto [entry, is_first] = adjoints.try_emplace(term.arguments[i].term(), shares[i]);
      if (!is_first) entry->second = entry->second + shares[i];
    }
  }
  return adjoints;
}

/// Wraps `gradient` in a formula that takes only what it reads, which is all that a tape has to keep.
Derivative package(const std::string& name, const Expr& gradient, const std::vector<Expr>& variables, const Expr& y,
                   const Expr& dy) {
  Derivative derivative;
  if (gradient.term() == dy.term()) return derivative;

  const std::vector<Expr> used = in_evaluation_order({gradient});
  const auto is_used = [&](const Expr& variable) { return std::ranges::count(used, variable.term(), &Expr::term) > 0; };
  std::vector<Expr> taken;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (!is_used(variables[i])) continue;
    derivative.variables.push_back(i);
    taken.push_back(variables[i]);
  }
  derivative.takes_result = is_used(y);
  if (derivative.takes_result) taken.push_back(y);
  taken.push_back(dy);
  derivative.formula = std::make_unique<Formula>(Traits{name.c_str(), Typing::floating}, taken, std::vector{gradient});
  return derivative;
}

}  // namespace

const Derivative& Formula::derivative(std::size_t variable) const {
  std::call_once(derived_, [this] {
    const Expr y = Expr::variable();
    const Expr dy = Expr::variable();
    Adjoints adjoints = traits_.gradient != nullptr
                            ? Adjoints{{variables_[0].term(), traits_.gradient(variables_[0], y, dy)}}
                            : differentiate(results_[0], y, dy);
    for (const Expr& x : variables_) {
      const Expr& gradient = adjoints.try_emplace(x.term(), 0.0).first->second;
      derivatives_.push_back(package(name_ + "_backward", gradient, variables_, y, dy));
    }
  });
  return derivatives_[variable];
}

}  // namespace reel::expr
