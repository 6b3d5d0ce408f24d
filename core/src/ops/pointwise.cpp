#include <reel/core/pointwise.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include "ops/map.h"

namespace reel {
namespace {

using enum expr::Typing;
using expr::Expr;
constexpr Precision kFull = Precision::full;

DType promoted_type(const Operand& a, const Operand& b) {
  return ops::promoted_type(std::array{a.tensor(), b.tensor()});
}

void require_nonzero_divisor(const char* message, const Operand& a, const Operand& b) {
  if (is_floating(promoted_type(a, b))) return;
  if (!is_number(b.tensor())) {
    check_all(b.tensor(), [](X divisor) { return divisor != 0; }, message);
  } else if (value_of_number(b.tensor()).bits() == 0) {
    throw Error(message);
  }
}

void require_not_bool(const char* op, DType dtype) {
  if (dtype == DType::boolean) fail("{}: it is not defined for bool: use logical_not, or convert with .to(dtype)", op);
}

const auto kAdd = [](X a, X b) { return a + b; };
const auto kSub = [](X a, X b) { return a - b; };
const auto kMul = [](X a, X b) { return a * b; };
const auto kDiv = [](X a, X b) { return a / b; };
// Not minimum and maximum, which would halve the gradient at the bounds.
const auto kClampMin = [](X x, X low) { return where(x < low || isnan(low), low, x); };
const auto kClampMax = [](X x, X high) { return where(x > high || isnan(high), high, x); };
const auto kClamp = [](X x, X low, X high) { return kClampMax(kClampMin(x, low), high); };

/// a - b, but zero for two like infinities.
Expr gap(X a, X b) { return where(a == b && isinf(a), 0, a - b); }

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

Tensor fmod(const Operand& a, const Operand& b) {
  require_nonzero_divisor("fmod: an integer divisor is zero", a, b);
  return map({"fmod"}, [](X p, X q) { return fmod(p, q); }, a, b);
}

Tensor pow(const Operand& base, const Operand& exponent) {
  if (!is_floating(promoted_type(base, exponent)) && is_number(exponent.tensor()) &&
      value_of_number(exponent.tensor()).bits() < 0) {
    fail("pow: an integer cannot be raised to a negative integer power: convert it to a floating type");
  }
  if (is_number(exponent.tensor()) && !is_number(base.tensor()) && is_floating(base.tensor().dtype())) {
    if (value_of_number(exponent.tensor()).to_double() == 2) return square(base.tensor());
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
Tensor clamp_min(const Tensor& x, const Operand& low) { return map({"clamp_min"}, kClampMin, x, low); }
Tensor clamp_max(const Tensor& x, const Operand& high) { return map({"clamp_max"}, kClampMax, x, high); }

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  if (condition.dtype() != DType::boolean) {
    fail("where: the condition {} is {}, but bool is needed", condition.shape(), condition.dtype());
  }
  return map({"where"}, [](X c, X p, X q) { return where(c, p, q); }, condition, a, b);
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value) {
  if (mask.dtype() != DType::boolean || broadcast_shapes(mask.shape(), x.shape()) != x.shape()) {
    fail("masked_fill: the mask is {} {}, but must be bool and broadcast to {}", mask.dtype(), mask.shape(), x.shape());
  }
  Tensor fill = value.tensor();
  if (is_number(fill)) {
    const Scalar given = value_of_number(fill);
    ops::require_in_range("masked_fill", given, x.dtype());
    // A fraction would have integers computed as f32.
    if (!is_floating(x.dtype()) && is_floating(given.dtype())) {
      const double real = given.to_double();
      fill = x.dtype() == DType::boolean ? number(real != 0) : number(static_cast<std::int64_t>(real));
    }
  } else {
    fill = fill.to(x.dtype());
  }
  return map_to(x.dtype(), {"masked_fill"}, [](X a, X hidden, X b) { return where(hidden, b, a); }, x, mask, fill);
}

Tensor lerp(const Operand& start, const Operand& end, const Operand& weight) {
  const auto gradients = [](std::span<const Expr> in, X /*y*/, X dy) {
    return std::vector{dy * (1 - in[2]), dy * in[2], dy * (in[1] - in[0])};
  };
  const auto math = [](X a, X b, X w) { return where(abs(w) < 0.5, a + w * (b - a), b - (b - a) * (1 - w)); };
  return map({.name = "lerp", .typing = floating, .gradients = gradients}, math, start, end, weight);
}

Tensor atan2(const Operand& y, const Operand& x) {
  return map({"atan2", floating}, [](X a, X b) { return atan2(a, b); }, y, x);
}
Tensor hypot(const Operand& a, const Operand& b) {
  return map({"hypot", floating}, [](X p, X q) { return hypot(p, q); }, a, b);
}
Tensor copysign(const Operand& magnitude, const Operand& sign) {
  return map({"copysign", floating}, [](X a, X b) { return copysign(a, b); }, magnitude, sign);
}

Tensor logaddexp(const Operand& a, const Operand& b) {
  const auto gradients = [](std::span<const Expr> in, X /*y*/, X dy) {
    return std::vector{dy * sigmoid(gap(in[0], in[1])), dy * sigmoid(gap(in[1], in[0]))};
  };
  const auto math = [](X p, X q) { return maximum(p, q) + log1p(exp(-abs(gap(p, q)))); };
  return map({.name = "logaddexp", .typing = floating, .gradients = gradients}, math, a, b);
}

Tensor xlogy(const Operand& x, const Operand& y) {
  // Where the product would be 0 * inf, the logarithm is taken of 1, which keeps the gradients finite too.
  return map({"xlogy", floating}, [](X a, X b) { return a * log(where(a == 0 && (b <= 0 || isinf(b)), 1, b)); }, x, y);
}

Tensor neg(const Tensor& x) {
  require_not_bool("neg", x.dtype());
  return map({"neg"}, [](X a) { return -a; }, x);
}

Tensor square(const Tensor& x) {
  return map(
      {"square", promoted, kFull}, [](X a) { return a * a; }, x.dtype() == DType::boolean ? x.to(DType::i64) : x);
}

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
