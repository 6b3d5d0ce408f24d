#pragma once

#include <reel/core/expr.h>
#include <reel/core/tensor.h>

#include <span>
#include <string_view>
#include <tuple>

namespace reel {

using expr::Expr;

namespace detail {
Tensor run_pointwise(std::string_view name, std::span<const Expr> variables, const Expr& result,
                     std::span<const Tensor> operands);
}

/// A pointwise op of your own, as one kernel with gradients of every order:
///
///   pointwise("snake", [](Expr x, Expr a) { return x + sin(a * x) * sin(a * x) / a; }, x, alpha)
///
/// `math` takes an `Expr` for each operand. The operands are tensors or numbers, and broadcast; integers give f32.
/// It is traced at every call, so it may capture numbers that change. `name` is an identifier, for errors and profiles.
template <class Math, class... Operands>
  requires(sizeof...(Operands) > 0)
Tensor pointwise(std::string_view name, const Math& math, const Operands&... operands) {
  std::array<Expr, sizeof...(Operands)> variables;
  for (Expr& variable : variables) variable = Expr::variable();
  return detail::run_pointwise(name, variables, std::apply(math, variables), std::array{Operand(operands).tensor()...});
}

}  // namespace reel
