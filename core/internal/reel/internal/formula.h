#pragma once

#include <reel/core/expr.h>
#include <reel/internal/op.h>

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace reel::expr {

/// How a result's type follows from the promoted type of the inputs.
enum class Typing : std::uint8_t {
  promoted,
  floating,   ///< Integers give f32.
  predicate,  ///< Always bool.
};

struct Traits {
  const char* name = nullptr;
  Typing typing = Typing::promoted;
  Precision precision = Precision::keep;
  /// For a function of one variable whose symbolic gradient is unstable, or keeps more than it has to.
  Expr (*gradient)(const Expr& x, const Expr& y, const Expr& dy) = nullptr;
  /// The same for several variables. Those past the end of what it returns get zero.
  std::vector<Expr> (*gradients)(std::span<const Expr> x, const Expr& y, const Expr& dy) = nullptr;
};

/// One line of a formula's straight-line code. Its arguments are earlier lines; the variables come first.
struct Line {
  Primitive primitive = Primitive::variable;
  std::array<std::size_t, 3> arguments{};
  double constant = 0;
};

class Formula;

/// The gradient of a formula by one of its variables.
struct Derivative {
  /// Null if the gradient passes through unchanged.
  std::unique_ptr<const Formula> formula;
  /// The original's variables that `formula` takes. The result follows if `takes_result`, and last the gradient.
  std::vector<std::size_t> variables;
  bool takes_result = false;
};

/// Pointwise math, written once: the GPU compiles it, the CPU interprets it, and gradients are derived from it.
/// Ops and cached kernels refer to a formula by its address, so formulas are never destroyed.
class Formula {
 public:
  Formula(const Traits& traits, std::vector<Expr> variables, std::vector<Expr> results);
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  [[nodiscard]] const Traits& traits() const { return traits_; }
  [[nodiscard]] std::size_t arity() const { return variables_.size(); }
  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
  [[nodiscard]] const std::vector<std::size_t>& result_lines() const { return result_lines_; }
  [[nodiscard]] bool reads(std::size_t variable) const;
  /// Its results, with `arguments` in the place of its variables, and the `known` values in that of their lines.
  [[nodiscard]] std::vector<Expr> applied_to(std::span<const Expr> arguments,
                                             const std::map<std::size_t, Expr>& known = {}) const;

  /// For a formula with one result.
  [[nodiscard]] const Derivative& derivative(std::size_t variable) const;
  /// For results that are not kept, such as the terms of sums. It takes none of them, and a gradient for each.
  [[nodiscard]] const Derivative& term_derivative(std::size_t variable) const;

 private:
  /// The derivative by each variable. `y` stands for the first result's value, unless it is empty.
  [[nodiscard]] std::vector<Derivative> derive(const Expr& y) const;

  std::string name_;
  Traits traits_;
  std::vector<Expr> variables_;
  std::vector<Expr> results_;
  std::vector<Line> lines_;
  std::vector<std::size_t> result_lines_;
  mutable std::once_flag derived_;
  mutable std::vector<Derivative> derivatives_;
  mutable std::once_flag terms_derived_;
  mutable std::vector<Derivative> term_derivatives_;
};

/// Every distinct subexpression of `roots`, each after its arguments.
std::vector<Expr> in_evaluation_order(const std::vector<Expr>& roots);

std::vector<Expr> new_variables(std::size_t count);

/// The one formula of that name and structure, for those that are put together at run time.
const Formula& interned(const Traits& traits, std::vector<Expr> variables, std::vector<Expr> results);

namespace detail {

template <class Math, class... Variables>
const Formula* trace(const Traits& traits, Math math, const Variables&... variables) {
  if constexpr (std::is_invocable_v<Math, const Variables&...>) {
    return new Formula(traits, {variables...}, std::vector<Expr>{math(variables...)});
  } else {
    return trace(traits, math, variables..., Expr::variable());
  }
}

}  // namespace detail

/// The formula of a lambda without captures that maps `Expr`s to an `Expr`, or to a vector of them.
/// Each lambda is traced once.
template <class Math>
  requires std::is_empty_v<Math>
const Formula& formula(const Traits& traits, Math math) {
  static const Formula* const kTraced = detail::trace(traits, math);
  return *kTraced;
}

}  // namespace reel::expr
