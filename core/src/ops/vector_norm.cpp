#include <reel/core/reduce.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include <cmath>

#include "ops/map.h"
#include "ops/reduce.h"

namespace reel {
namespace {

using expr::Expr;

/// |x| to the power p, with no gradient at zero, where the slope may be infinite.
const expr::Formula& power_of_magnitude() {
  const auto gradients = [](std::span<const Expr> in, X /*y*/, X dy) {
    const auto& [x, p] = std::tie(in[0], in[1]);
    return std::vector{dy * p * sign(x) * pow(where(x == 0, 1, abs(x)), p - 1)};
  };
  return expr::formula({.name = "norm_power", .gradients = gradients}, [](X x, X p) { return pow(abs(x), p); });
}

Tensor checked_norm(const char* op, const Tensor& x, const Axes& axes, const VectorNormOptions& options) {
  require_floating(op, "the input", x);
  const ops::Reduce shape_of{ops::Reducer::sum, ops::checked_dims(op, x, axes), false, x.dtype()};
  const double p = options.p;
  const DType dtype = options.dtype.value_or(ops::summed_type(x.dtype()));
  if (!is_floating(dtype)) fail("{}: dtype is {}, but a floating type is needed", op, dtype);
  if (std::isnan(p)) fail("{}: p is NaN, but must be a number", op);
  if ((p < 0 || std::isinf(p)) && shape_of.count(x.shape()) == 0) {
    fail("{}: there is no {}-norm over an empty dimension of {}", op, p, x.shape());
  }

  const SumOver direct{axes, options.keepdim, dtype};
  if (p == 0) return map_sum({"norm_0"}, [](X a) { return a != 0; }, direct, x);
  if (p == 1 || std::isinf(p)) {
    const ops::Reducer reducer = p == 1 ? ops::Reducer::sum : p > 0 ? ops::Reducer::max : ops::Reducer::min;
    return ops::map_reduce(reducer, expr::formula({"norm_abs"}, [](X a) { return abs(a); }), {&x, 1}, direct)[0];
  }
  if (p == 2) return call(ops::Reduce{ops::Reducer::norm, shape_of.dims, options.keepdim, dtype}, x);
  const SumOver wide{axes, options.keepdim, widened(promote(x.dtype(), dtype))};
  const Tensor total = map_sum(power_of_magnitude(), std::array{x, Operand(p).tensor()}, wide)[0];
  return map(power_of_magnitude(), std::array{total, Operand(1 / p).tensor()}, {.dtype = dtype});
}

}  // namespace

Tensor norm(const Tensor& x, const Axes& axes, const VectorNormOptions& options) {
  return checked_norm("norm", x, axes, options);
}

Tensor normalize(const Tensor& x, const NormalizeOptions& options) {
  if (!(options.eps >= 0)) fail("normalize: eps is {}, but must not be negative", options.eps);
  const Tensor length = checked_norm("normalize", x, options.dim, {options.p, true, widened(x.dtype())});
  const auto math = [](X a, X size, X eps) { return a / where(size < eps, eps, size); };
  return map_to(x.dtype(), {"over_norm"}, math, x, length, options.eps);
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, const CosineSimilarityOptions& options) {
  require_floating("cosine_similarity", "the first input", a);
  require_floating("cosine_similarity", "the second input", b);
  if (!(options.eps >= 0)) fail("cosine_similarity: eps is {}, but must not be negative", options.eps);
  const auto products = [](X p, X q) { return std::vector{p * q, p * p, q * q}; };
  const Results sums = map_sum({"cosine_similarity"}, products, {.axes = options.dim}, a, b);
  const auto math = [](X pq, X pp, X qq, X least) {
    return pq * rsqrt(where(pp < least, least, pp)) * rsqrt(where(qq < least, least, qq));
  };
  return map_to(ops::summed_type(ops::promoted_type(std::array{a, b})), {"cosine"}, math, sums[0], sums[1], sums[2],
                options.eps * options.eps);
}

}  // namespace reel
