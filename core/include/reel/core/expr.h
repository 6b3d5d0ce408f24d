#pragma once

#include <array>
#include <cstdint>
#include <memory>

// The scalar functions that all pointwise math is made of, with their arities. Each has a definition in
// kernels/primitives.h, which both back ends compile, and a rule in expr/derivative.cpp.
// clang-format off
#define REEL_PRIMITIVES(X)                                                                               \
  X(neg, 1) X(abs, 1) X(exp, 1) X(exp2, 1) X(expm1, 1) X(log, 1) X(log2, 1) X(log10, 1) X(log1p, 1)      \
  X(sqrt, 1) X(rsqrt, 1) X(sin, 1) X(cos, 1) X(tan, 1) X(asin, 1) X(acos, 1) X(atan, 1) X(sinh, 1)       \
  X(cosh, 1) X(tanh, 1) X(asinh, 1) X(acosh, 1) X(atanh, 1) X(sigmoid, 1) X(erf, 1) X(erfc, 1)           \
  X(erfinv, 1) X(lgamma, 1) X(floor, 1) X(ceil, 1) X(round, 1) X(trunc, 1)                               \
  X(add, 2) X(sub, 2) X(mul, 2) X(div, 2) X(floor_div, 2) X(mod, 2) X(fmod, 2) X(pow, 2) X(atan2, 2)     \
  X(hypot, 2) X(copysign, 2) X(polygamma, 2) X(maximum, 2) X(minimum, 2)                                 \
  X(bit_and, 2) X(bit_or, 2) X(bit_xor, 2) X(lt, 2) X(le, 2) X(eq, 2) X(ne, 2) X(where, 3)
// clang-format on

namespace reel::expr {

#define REEL_ENUMERATOR(name, arity) name,
enum class Primitive : std::uint8_t { variable, constant, REEL_PRIMITIVES(REEL_ENUMERATOR) };
#undef REEL_ENUMERATOR

const char* name_of(Primitive primitive);
std::size_t arity_of(Primitive primitive);

struct Term;

/// A symbolic scalar. All values in one formula have one type (f32, f64 or i64); a truth value is 0 or 1.
class Expr {
 public:
  Expr() = default;
  Expr(double constant);
  Expr(Primitive primitive, const Expr& a, const Expr& b = {}, const Expr& c = {});
  static Expr variable() { return {Primitive::variable, {}}; }

  /// Null for a default-constructed `Expr`. Its address is the expression's identity.
  [[nodiscard]] const Term* term() const { return term_.get(); }

 private:
  std::shared_ptr<const Term> term_;
};

struct Term {
  Primitive primitive;
  std::array<Expr, 3> arguments;
  double constant;
  std::size_t depth = 0;
};

#define REEL_BUILDER_1(name) \
  inline Expr name(const Expr& a) { return {Primitive::name, a}; }
#define REEL_BUILDER_2(name) \
  inline Expr name(const Expr& a, const Expr& b) { return {Primitive::name, a, b}; }
#define REEL_BUILDER_3(name) \
  inline Expr name(const Expr& a, const Expr& b, const Expr& c) { return {Primitive::name, a, b, c}; }
#define REEL_BUILDER(name, arity) REEL_BUILDER_##arity(name)
REEL_PRIMITIVES(REEL_BUILDER)
#undef REEL_BUILDER
#undef REEL_BUILDER_1
#undef REEL_BUILDER_2
#undef REEL_BUILDER_3

inline Expr operator-(const Expr& a) { return neg(a); }
inline Expr operator+(const Expr& a, const Expr& b) { return add(a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return sub(a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return mul(a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return div(a, b); }
inline Expr operator<(const Expr& a, const Expr& b) { return lt(a, b); }
inline Expr operator<=(const Expr& a, const Expr& b) { return le(a, b); }
inline Expr operator>(const Expr& a, const Expr& b) { return lt(b, a); }
inline Expr operator>=(const Expr& a, const Expr& b) { return le(b, a); }
inline Expr operator==(const Expr& a, const Expr& b) { return eq(a, b); }
inline Expr operator!=(const Expr& a, const Expr& b) { return ne(a, b); }
inline Expr operator&&(const Expr& a, const Expr& b) { return where(a, b != 0, 0); }
inline Expr operator||(const Expr& a, const Expr& b) { return where(a, 1, b != 0); }
inline Expr operator!(const Expr& a) { return a == 0; }

inline Expr isnan(const Expr& a) { return ne(a, a); }
inline Expr isfinite(const Expr& a) { return sub(a, a) == 0; }
inline Expr isinf(const Expr& a) { return !(isfinite(a) || isnan(a)); }
inline Expr sign(const Expr& a) { return (a > 0) - (a < 0); }

}  // namespace reel::expr
