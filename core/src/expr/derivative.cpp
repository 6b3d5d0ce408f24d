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

Expr over_nonzero(const Expr& a, const Expr& b) { return where(b == 0, 0, a / where(b == 0, 1, b)); }

/// What each argument of `term` gets of the gradient `g`, given the term's value `y`. An empty `Expr` is zero.
std::array<Expr, 3> pull_back(const Term& term, const Expr& y, const Expr& g) {
  const auto& [a, b, c] = term.arguments;
  switch (term.primitive) {
    case Primitive::neg: return {-g};
    case Primitive::abs: return {g * sign(a)};
    case Primitive::exp: return {g * y};
    case Primitive::expm1: return {g * (y + 1)};
    case Primitive::log: return {g / a};
    case Primitive::exp2: return {g * y * std::numbers::ln2};
    case Primitive::log2: return {g / (a * std::numbers::ln2)};
    case Primitive::log10: return {g / (a * std::numbers::ln10)};
    case Primitive::log1p: return {g / (a + 1)};
    case Primitive::sqrt: return {g / (2 * y)};
    case Primitive::rsqrt: return {-0.5 * g * y * y * y};
    case Primitive::sin: return {g * cos(a)};
    case Primitive::cos: return {-g * sin(a)};
    case Primitive::tan: return {g * (1 + y * y)};
    case Primitive::asin: return {g * rsqrt((1 - a) * (1 + a))};
    case Primitive::acos: return {-g * rsqrt((1 - a) * (1 + a))};
    case Primitive::atan: return {g / (a * a + 1)};
    case Primitive::sinh: return {g * cosh(a)};
    case Primitive::cosh: return {g * sinh(a)};
    case Primitive::asinh: return {g * rsqrt(a * a + 1)};
    case Primitive::acosh: return {g * rsqrt((a - 1) * (a + 1))};
    case Primitive::atanh: return {g / ((1 - a) * (1 + a))};
    case Primitive::tanh: return {g * (1 - y * y)};
    case Primitive::sigmoid: return {g * y * (1 - y)};
    case Primitive::erf: return {g * (2 * std::numbers::inv_sqrtpi) * exp(-a * a)};
    case Primitive::erfc: return {g * (-2 * std::numbers::inv_sqrtpi) * exp(-a * a)};
    case Primitive::erfinv: return {g * (0.5 / std::numbers::inv_sqrtpi) * exp(y * y)};
    case Primitive::lgamma: return {g * polygamma(0, a)};
    case Primitive::polygamma: return {Expr(), g * polygamma(a + 1, b)};
    case Primitive::add: return {g, g};
    case Primitive::sub: return {g, -g};
    case Primitive::mul: return {g * b, g * a};
    case Primitive::div: return {g / b, -g * (a / b) / b};
    case Primitive::mod: return {g, -g * floor_div(a, b)};
    case Primitive::pow: return {where(b == 0, 0, g * b * pow(a, b - 1)), where(a == 0 && b >= 0, 0, g * y * log(a))};
    case Primitive::fmod: return {g, -g * round((a - fmod(a, b)) / b)};
    case Primitive::atan2: {
      const Expr scale = over_nonzero(g, a * a + b * b);
      return {scale * b, -scale * a};
    }
    case Primitive::hypot: return {g * over_nonzero(a, y), g * over_nonzero(b, y)};
    case Primitive::copysign: return {g * sign(a) * copysign(1, b)};
    case Primitive::maximum: return {share_of_winner(a < b, a == b, g), share_of_winner(b < a, a == b, g)};
    case Primitive::minimum: return {share_of_winner(a > b, a == b, g), share_of_winner(b > a, a == b, g)};
    case Primitive::where: return {Expr(), where(a, g, 0), where(a, 0, g)};
    case Primitive::variable:
    case Primitive::constant:
    case Primitive::floor:
    case Primitive::ceil:
    case Primitive::round:
    case Primitive::trunc:
    case Primitive::floor_div:
    case Primitive::bit_and:
    case Primitive::bit_or:
    case Primitive::bit_xor:
    case Primitive::lt:
    case Primitive::le:
    case Primitive::eq:
    case Primitive::ne: break;
  }
  return {};
}

void accumulate(Adjoints& adjoints, const Expr& of, const Expr& share) {
  const auto [entry, is_first] = adjoints.try_emplace(of.term(), share);
  if (!is_first) entry->second = entry->second + share;
}

/// Reverse mode over the expressions. If `y` is a variable, the first root is read back from it and not recomputed.
Adjoints differentiate(const std::vector<Expr>& roots, const Expr& y, const std::vector<Expr>& dy) {
  Adjoints adjoints;
  for (std::size_t i = 0; i < roots.size(); ++i) accumulate(adjoints, roots[i], dy[i]);
  const std::vector<Expr> order = in_evaluation_order(roots);
  for (std::size_t position = order.size(); position-- > 0;) {
    const Term& term = *order[position].term();
    if (!adjoints.contains(&term)) continue;
    const auto shares = pull_back(term, &term == roots[0].term() ? y : order[position], adjoints.at(&term));
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (shares[i].term() != nullptr) accumulate(adjoints, term.arguments[i], shares[i]);
    }
  }
  return adjoints;
}

/// Wraps `gradient` in a formula that takes only what it reads, which is all that a tape has to keep.
Derivative package(const std::string& name, const Expr& gradient, const std::vector<Expr>& variables, const Expr& y,
                   const std::vector<Expr>& dy) {
  Derivative derivative;
  if (dy.size() == 1 && gradient.term() == dy[0].term()) return derivative;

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
  taken.insert(taken.end(), dy.begin(), dy.end());
  derivative.formula = std::make_unique<Formula>(Traits{name.c_str(), Typing::floating}, taken, std::vector{gradient});
  return derivative;
}

}  // namespace

std::vector<Derivative> Formula::derive(const Expr& y) const {
  std::vector<Expr> dy(results_.size());
  std::ranges::generate(dy, Expr::variable);
  const Expr& value = y.term() != nullptr ? y : results_[0];
  Adjoints adjoints;
  if (traits_.gradient != nullptr) {
    adjoints[variables_[0].term()] = traits_.gradient(variables_[0], value, dy[0]);
  } else if (traits_.gradients != nullptr) {
    const std::vector<Expr> given = traits_.gradients(variables_, value, dy[0]);
    for (std::size_t i = 0; i < given.size(); ++i) adjoints[variables_.at(i).term()] = given[i];
  } else {
    adjoints = differentiate(results_, value, dy);
  }
  std::vector<Derivative> derivatives;
  for (const Expr& x : variables_) {
    const Expr& gradient = adjoints.try_emplace(x.term(), 0.0).first->second;
    derivatives.push_back(package(name_ + "_backward", gradient, variables_, y, dy));
  }
  return derivatives;
}

const Derivative& Formula::derivative(std::size_t variable) const {
  std::call_once(derived_, [this] { derivatives_ = derive(Expr::variable()); });
  return derivatives_[variable];
}

const Derivative& Formula::term_derivative(std::size_t variable) const {
  std::call_once(terms_derived_, [this] { term_derivatives_ = derive(Expr()); });
  return term_derivatives_[variable];
}

}  // namespace reel::expr
