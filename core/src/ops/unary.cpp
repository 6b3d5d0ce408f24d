#include <reel/core/pointwise.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include <limits>

#include "ops/map.h"

namespace reel {
namespace {

using enum expr::Typing;
constexpr Precision kFull = Precision::full;

}  // namespace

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
Tensor trunc(const Tensor& x) { return map({"trunc"}, [](X a) { return trunc(a); }, x); }
Tensor frac(const Tensor& x) { return map({"frac"}, [](X a) { return a - trunc(a); }, x); }
Tensor exp2(const Tensor& x) { return map({"exp2", floating, kFull}, [](X a) { return exp2(a); }, x); }
Tensor log2(const Tensor& x) { return map({"log2", floating, kFull}, [](X a) { return log2(a); }, x); }
Tensor log10(const Tensor& x) { return map({"log10", floating, kFull}, [](X a) { return log10(a); }, x); }
Tensor tan(const Tensor& x) { return map({"tan", floating, kFull}, [](X a) { return tan(a); }, x); }
Tensor asin(const Tensor& x) { return map({"asin", floating, kFull}, [](X a) { return asin(a); }, x); }
Tensor acos(const Tensor& x) { return map({"acos", floating, kFull}, [](X a) { return acos(a); }, x); }
Tensor sinh(const Tensor& x) { return map({"sinh", floating, kFull}, [](X a) { return sinh(a); }, x); }
Tensor cosh(const Tensor& x) { return map({"cosh", floating, kFull}, [](X a) { return cosh(a); }, x); }
Tensor erfinv(const Tensor& x) { return map({"erfinv", floating, kFull}, [](X a) { return erfinv(a); }, x); }
Tensor atan(const Tensor& x) { return map({"atan", floating}, [](X a) { return atan(a); }, x); }
Tensor asinh(const Tensor& x) { return map({"asinh", floating}, [](X a) { return asinh(a); }, x); }
Tensor acosh(const Tensor& x) { return map({"acosh", floating}, [](X a) { return acosh(a); }, x); }
Tensor atanh(const Tensor& x) { return map({"atanh", floating}, [](X a) { return atanh(a); }, x); }
Tensor erfc(const Tensor& x) { return map({"erfc", floating}, [](X a) { return erfc(a); }, x); }
Tensor lgamma(const Tensor& x) { return map({"lgamma", floating}, [](X a) { return lgamma(a); }, x); }
Tensor digamma(const Tensor& x) { return map({"digamma", floating}, [](X a) { return polygamma(0, a); }, x); }
// clang-format on

Tensor logit(const Tensor& x, std::optional<double> eps) {
  if (!eps) return map({"logit", floating}, [](X a) { return log(a / (1 - a)); }, x);
  if (!(*eps >= 0 && *eps <= 0.5)) fail("logit: eps is {}, but must be from 0 to 0.5", *eps);
  // The complement is clamped on its own, since 1 - eps may round to 1.
  const auto math = [](X a, X least) {
    const auto clamped = [&](X p) { return where(p < least, least, where(1 - p < least, 1 - least, p)); };
    return log(clamped(a) / clamped(1 - a));
  };
  return map({"clamped_logit", floating}, math, x, *eps);
}

Tensor nan_to_num(const Tensor& x, const NanToNumOptions& options) {
  if (!is_floating(x.dtype())) return x.clone();
  constexpr double kLargest[] = {std::numeric_limits<double>::max(), 0x1.fffffep127, 0x1.fep127, 65504};
  const double largest = kLargest[static_cast<std::size_t>(x.dtype())];
  const std::array values{options.nan, options.posinf.value_or(largest), options.neginf.value_or(-largest)};
  for (const double value : values) ops::require_in_range("nan_to_num", value, x.dtype());
  const auto math = [](X a, X nan, X high, X low) {
    return where(isfinite(a), a, where(isnan(a), nan, where(a > 0, high, low)));
  };
  return map({"nan_to_num"}, math, x, values[0], values[1], values[2]);
}

}  // namespace reel
