#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include "kernels/element.h"
#include "ops/map.h"

// Comparisons, and logical and bitwise ops.
namespace reel {
namespace {

using enum expr::Typing;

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

template <class Math>
Tensor bitwise(const char* name, Math math, const Operand& a, const Operand& b) {
  const DType dtype = ops::promoted_type(std::array{a.tensor(), b.tensor()});
  if (is_floating(dtype)) fail("{}: it is not defined for {}: it needs bools or integers", name, dtype);
  return map({name}, math, a, b);
}

}  // namespace

// clang-format off
Tensor eq(const Operand& a, const Operand& b) { return compare("eq", [](X p, X q) { return p == q; }, a, b); }
Tensor ne(const Operand& a, const Operand& b) { return compare("ne", [](X p, X q) { return p != q; }, a, b); }
Tensor lt(const Operand& a, const Operand& b) { return compare("lt", [](X p, X q) { return p < q; }, a, b); }
Tensor le(const Operand& a, const Operand& b) { return compare("le", [](X p, X q) { return p <= q; }, a, b); }
Tensor gt(const Operand& a, const Operand& b) { return compare("gt", [](X p, X q) { return p > q; }, a, b); }
Tensor ge(const Operand& a, const Operand& b) { return compare("ge", [](X p, X q) { return p >= q; }, a, b); }
Tensor logical_not(const Tensor& x) { return map({"logical_not", predicate}, [](X a) { return !a; }, x); }
Tensor isnan(const Tensor& x) { return map({"isnan", predicate}, [](X a) { return isnan(a); }, x); }
Tensor isfinite(const Tensor& x) { return map({"isfinite", predicate}, [](X a) { return isfinite(a); }, x); }
Tensor isinf(const Tensor& x) { return map({"isinf", predicate}, [](X a) { return isinf(a); }, x); }
// clang-format on

Tensor logical_and(const Operand& a, const Operand& b) {
  return map({"logical_and", predicate}, [](X p, X q) { return p && q; }, a, b);
}

Tensor logical_or(const Operand& a, const Operand& b) {
  return map({"logical_or", predicate}, [](X p, X q) { return p || q; }, a, b);
}

Tensor logical_xor(const Operand& a, const Operand& b) {
  return map({"logical_xor", predicate}, [](X p, X q) { return (p == 0) != (q == 0); }, a, b);
}

Tensor bitwise_and(const Operand& a, const Operand& b) {
  return bitwise("bitwise_and", [](X p, X q) { return bit_and(p, q); }, a, b);
}

Tensor bitwise_or(const Operand& a, const Operand& b) {
  return bitwise("bitwise_or", [](X p, X q) { return bit_or(p, q); }, a, b);
}

Tensor bitwise_xor(const Operand& a, const Operand& b) {
  return bitwise("bitwise_xor", [](X p, X q) { return bit_xor(p, q); }, a, b);
}

Tensor bitwise_not(const Tensor& x) {
  if (x.dtype() == DType::boolean) return logical_not(x);
  return bitwise("bitwise_not", [](X p, X q) { return bit_xor(p, q); }, x, -1);
}

Tensor isclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  if (!(options.rtol >= 0 && options.atol >= 0)) {
    fail("isclose: rtol is {} and atol is {}, but neither may be negative", options.rtol, options.atol);
  }
  const auto math = [](X p, X q, X rtol, X atol, X equal_nan) {
    return p == q || (isfinite(p - q) && abs(p - q) <= atol + rtol * abs(q)) || (equal_nan && isnan(p) && isnan(q));
  };
  return map({"isclose", predicate}, math, a, b, options.rtol, options.atol, options.equal_nan);
}

bool allclose(const Tensor& a, const Tensor& b, double rtol, double atol) {
  return all(isclose(a, b, {rtol, atol})).item<bool>();
}

bool equal(const Tensor& a, const Tensor& b) { return a.shape() == b.shape() && all(a == b).item<bool>(); }

}  // namespace reel
