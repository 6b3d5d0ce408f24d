#pragma once

#include <reel/core/reduce.h>
#include <reel/internal/map.h>

// Summing formulas over tensors.
namespace reel {

struct SumOver {
  /// Dimensions of the shape that the inputs broadcast to.
  Axes axes{};
  bool keepdim = false;
  /// By default the type of the formula's results, widened; i64 for integers and truth values.
  std::optional<DType> dtype{};
};

/// The sum of each of the formula's results, in one pass. On the GPU the terms never reach memory.
Results map_sum(const expr::Formula& formula, Inputs inputs, const SumOver& over);

/// As in `map_sum({"dot"}, [](X a, X b) { return a * b; }, {.axes = -1}, x, y)`. It returns a `Tensor` if the lambda
/// returns one `Expr`, and `Results` if it returns a vector of them.
template <class Math, class... Operands>
auto map_sum(const expr::Traits& traits, Math math, const SumOver& over, const Operands&... operands) {
  Results sums = map_sum(expr::formula(traits, math), std::array{Operand(operands).tensor()...}, over);
  if constexpr (std::is_convertible_v<std::invoke_result_t<Math, std::conditional_t<true, X, Operands>...>,
                                      expr::Expr>) {
    return Tensor(std::move(sums[0]));
  } else {
    return sums;
  }
}

}  // namespace reel
