#pragma once

#include <reel/internal/formula.h>
#include <reel/internal/layout.h>

#include <array>
#include <optional>

// Running formulas over tensors.
namespace reel {

/// A formula's argument.
using X = const expr::Expr&;

/// Says that a formula of x, and perhaps of one number, is an activation that vendor libraries have a primitive for.
struct VendorActivation {
  enum class Kind : std::uint32_t { none, relu, sigmoid, tanh, clipped_relu };
  enum class Pass : std::uint32_t { forward, backward };

  Kind kind = Kind::none;
  Pass pass = Pass::forward;
  /// The number again. A library's descriptor bakes it in, so it has to be a part of the op.
  Real coefficient = 0.0;
};

/// What is left out follows from the inputs.
struct MapOptions {
  std::optional<DType> dtype{};
  std::optional<DimOrder> order{};
  VendorActivation activation{};
};

Tensor map(const expr::Formula& formula, Inputs inputs, const MapOptions& options = {});

/// Writes each result of `formula` to a target, whose shape the inputs must broadcast to.
void map_into(const expr::Formula& formula, Inputs inputs, Inputs targets);

/// A pointwise op in one line: `map({"silu"}, [](X x) { return x * sigmoid(x); }, x)`.
template <class Math, class... Operands>
Tensor map(const expr::Traits& traits, Math math, const Operands&... operands) {
  return map(expr::formula(traits, math), std::array{Operand(operands).tensor()...});
}

/// The same, with a result of the given type.
template <class Math, class... Operands>
Tensor map_to(DType dtype, const expr::Traits& traits, Math math, const Operands&... operands) {
  return map(expr::formula(traits, math), std::array{Operand(operands).tensor()...}, {.dtype = dtype});
}

/// One formula over many rows of tensors, as one op and as few launches as possible.
///
/// The formula's variables are the shared values, a row's sources and a row's targets; its results are the targets'
/// new values. A row's tensors are dense and of one layout, except that sources may be single values. A column has
/// one dtype.
struct Rows {
  std::size_t count = 1;
  Inputs shared{};
  Inputs sources{};
  Inputs targets{};
  /// If defined, a single bool that is set wherever the formula's one extra result is true.
  Tensor flag{};
  /// Marks a change to a model's state, which must not happen after an error that has yet to be thrown.
  bool updates_state = true;
};

void for_each(const expr::Formula& formula, const Rows& rows);

}  // namespace reel
