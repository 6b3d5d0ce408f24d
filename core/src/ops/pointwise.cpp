#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/untaped.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include "kernels/element.h"
#include "ops/map.h"

namespace reel {
namespace {

using enum expr::Typing;
constexpr Precision kFull = Precision::full;

DType promoted_type(const Operand& a, const Operand& b) {
  return ops::promoted_type(std::array{a.tensor(), b.tensor()});
}

void require_nonzero_divisor(const char* message, const Operand& a, const Operand& b) {
  if (is_floating(promoted_type(a, b))) return;
  if (!is_number(b.tensor())) {
    check_range(eq(b, 0).to(DType::i32), 1, message);
  } else if (value_of_number(b.tensor()).bits() == 0) {
    throw Error(message);
  }
}

/// A number is compared as the tensor beside it would store it, so that `full(shape, 0.1) == 0.1` in 16 bits, too.
Tensor as_compared_with(const Operand& operand, const Operand& other) {
  const Tensor& x = operand.tensor();
  if (!is_number(x) || !other.tensor().defined() || !is_half(other.tensor().dtype())) return x;
  using element::convert;
  const double value = value_of_number(x).to_double();
  return number(other.tensor().dtype() == DType::f16 ? convert<double>(convert<element::f16>(value))
                                                     : convert<double>(convert<element::bf16>(value)));
}

template <class Math>
Tensor compare(const char* name, Math math, const Operand& a, const Operand& b) {
  return map({name, predicate}, math, as_compared_with(a, b), as_compared_with(b, a));
}

void require_not_bool(const char* op, DType dtype) {
  if (dtype == DType::boolean) fail("{}: it is not defined for bool: use logical_not, or convert with .to(dtype)", op);
}

const auto kAdd = [](X a, X b) { return a + b; };
const auto kSub = [](X a, X b) { return a - b; };
const auto kMul = [](X a, X b) { return a * b; };
const auto kDiv = [](X a, X b) { return a / b; };
const auto kClamp = [](X x, X low, X high) {
  // Not minimum and maximum, which would halve the gradient at the bounds.
  const expr::Expr raised = where(x < low || isnan(low), low, x);
  return where(raised > high || isnan(high), high, raised);
};

template <class... Operands>
void update(const Tensor& target, const expr::Formula& formula, const Operands&... operands) {
  map_into(formula, std::array{target, Operand(operands).tensor()...}, {&target, 1});
}

}  // namespace

Tensor add(const Operand& a, const Operand& b) { return map({"add"}, kAdd, a, b); }
Tensor mul(const Operand& a, const Operand& b) { return map({"mul"}, kMul, a, b); }
Tensor div(const Operand& a, const Operand& b) { return map({"div", floating}, kDiv, a, b); }

Tensor sub(const Operand& a, const Operand& b) {
  require_not_bool("sub", promoted_type(a, b));
  return map({"sub"}, kSub, a, b);
}

Tensor floor_divide(const Operand& a, const Operand& b) {
  require_nonzero_divisor("floor_divide: an integer divisor is zero", a, b);
  return map({"floor_divide"}, [](X p, X q) { return floor_div(p, q); }, a, b);
}

Tensor remainder(const Operand& a, const Operand& b) {
  require_nonzero_divisor("remainder: an integer divisor is zero", a, b);
  return map({"remainder"}, [](X p, X q) { return mod(p, q); }, a, b);
}

Tensor pow(const Operand& base, const Operand& exponent) {
  if (!is_floating(promoted_type(base, exponent)) && is_number(exponent.tensor()) &&
      value_of_number(exponent.tensor()).bits() < 0) {
    fail("pow: an integer cannot be raised to a negative integer power: convert it to a floating type");
  }
  return map({"pow", promoted, kFull}, [](X a, X b) { return pow(a, b); }, base, exponent);
}

Tensor maximum(const Operand& a, const Operand& b) {
  return map({"maximum"}, [](X p, X q) { return maximum(p, q); }, a, b);
}
Tensor minimum(const Operand& a, const Operand& b) {
  return map({"minimum"}, [](X p, X q) { return minimum(p, q); }, a, b);
}
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) { return map({"clamp"}, kClamp, x, low, high); }

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  if (condition.dtype() != DType::boolean) {
    fail("where: the condition {} is {}, but bool is needed", condition.shape(), condition.dtype());
  }
  return map({"where"}, [](X c, X p, X q) { return where(c, p, q); }, condition, a, b);
}

Tensor neg(const Tensor& x) {
  require_not_bool("neg", x.dtype());
  return map({"neg"}, [](X a) { return -a; }, x);
}

Tensor square(const Tensor& x) {
  return map(
      {"square", promoted, kFull}, [](X a) { return a * a; }, x.dtype() == DType::boolean ? x.to(DType::i64) : x);
}

// clang-format off
Tensor abs(const Tensor& x) { return map({"abs"}, [](X a) { return abs(a); }, x); }
Tensor sign(const Tensor& x) { return map({"sign"}, [](X a) { return sign(a); }, x); }
Tensor reciprocal(const Tensor& x) { return map({"reciprocal", floating, kFull}, [](X a) { return 1 / a; }, x); }
Tensor sqrt(const Tensor& x) { return map({"sqrt", floating}, [](X a) { return sqrt(a); }, x); }
Tensor rsqrt(const Tensor& x) { return map({"rsqrt", floating, kFull}, [](X a) { return rsqrt(a); }, x); }
Tensor exp(const Tensor& x) { return map({"exp", floating, kFull}, [](X a) { return exp(a); }, x); }
Tensor expm1(const Tensor& x) { return map({"expm1", floating, kFull}, [](X a) { return expm1(a); }, x); }
Tensor log(const Tensor& x) { return map({"log", floating, kFull}, [](X a) { return log(a); }, x); }
Tensor log1p(const Tensor& x) { return map({"log1p", floating, kFull}, [](X a) { return log1p(a); }, x); }
Tensor sin(const Tensor& x) { return map({"sin", floating}, [](X a) { return sin(a); }, x); }
Tensor cos(const Tensor& x) { return map({"cos", floating}, [](X a) { return cos(a); }, x); }
Tensor erf(const Tensor& x) { return map({"erf", floating}, [](X a) { return erf(a); }, x); }
Tensor floor(const Tensor& x) { return map({"floor"}, [](X a) { return floor(a); }, x); }
Tensor ceil(const Tensor& x) { return map({"ceil"}, [](X a) { return ceil(a); }, x); }
Tensor round(const Tensor& x) { return map({"round"}, [](X a) { return round(a); }, x); }

Tensor eq(const Operand& a, const Operand& b) { return compare("eq", [](X p, X q) { return p == q; }, a, b); }
Tensor ne(const Operand& a, const Operand& b) { return compare("ne", [](X p, X q) { return p != q; }, a, b); }
Tensor lt(const Operand& a, const Operand& b) { return compare("lt", [](X p, X q) { return p < q; }, a, b); }
Tensor le(const Operand& a, const Operand& b) { return compare("le", [](X p, X q) { return p <= q; }, a, b); }
Tensor gt(const Operand& a, const Operand& b) { return compare("gt", [](X p, X q) { return p > q; }, a, b); }
Tensor ge(const Operand& a, const Operand& b) { return compare("ge", [](X p, X q) { return p >= q; }, a, b); }
Tensor logical_not(const Tensor& x) { return map({"logical_not", predicate}, [](X a) { return !a; }, x); }
Tensor isnan(const Tensor& x) { return map({"isnan", predicate}, [](X a) { return isnan(a); }, x); }
Tensor isfinite(const Tensor& x) { return map({"isfinite", predicate}, [](X a) { return isfinite(a); }, x); }
// clang-format on

Tensor logical_and(const Operand& a, const Operand& b) {
  return map({"logical_and", predicate}, [](X p, X q) { return p && q; }, a, b);
}

Tensor logical_or(const Operand& a, const Operand& b) {
  return map({"logical_or", predicate}, [](X p, X q) { return p || q; }, a, b);
}

bool allclose(const Tensor& a, const Tensor& b, double rtol, double atol) {
  const auto close = [](X p, X q, X relative, X absolute) {
    return p == q || (isfinite(q) && abs(p - q) <= absolute + relative * abs(q));
  };
  return all(map({"allclose", predicate}, close, a, b, rtol, atol)).item<bool>();
}

bool equal(const Tensor& a, const Tensor& b) { return a.shape() == b.shape() && all(a == b).item<bool>(); }

const Tensor& Tensor::add_(const Operand& other) const {
  update(*this, expr::formula({"add"}, kAdd), other);
  return *this;
}
const Tensor& Tensor::mul_(const Operand& other) const {
  update(*this, expr::formula({"mul"}, kMul), other);
  return *this;
}

const Tensor& Tensor::sub_(const Operand& other) const {
  require_not_bool("sub_", promoted_type(*this, other));
  update(*this, expr::formula({"sub"}, kSub), other);
  return *this;
}

const Tensor& Tensor::div_(const Operand& other) const {
  update(*this, expr::formula({"div", floating}, kDiv), other);
  return *this;
}

const Tensor& Tensor::clamp_(Scalar low, Scalar high) const {
  update(*this, expr::formula({"clamp"}, kClamp), low, high);
  return *this;
}

}  // namespace reel
