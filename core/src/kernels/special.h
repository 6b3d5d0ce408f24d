#pragma once

#include "kernels/element.h"

// The primitives that one of the two math libraries lacks.
namespace reel::element {

template <class T>
inline T lgamma(T a) {
#ifdef __CUDACC_RTC__
  return ::lgamma(a);
#else
  int sign = 0;  // Plain `lgamma` would store it in a global, from every thread.
  return convert<T>(::lgamma_r(static_cast<f64>(a), &sign));
#endif
}

template <class T>
inline T erfinv(T a) {
#ifdef __CUDACC_RTC__
  return ::erfinv(a);
#else
  const auto y = static_cast<f64>(a);
  const f64 size = ::fabs(y);
  if (!(size < 1)) return convert<T>(size == 1 ? y * infinity() : not_a_number());
  // Winitzki's approximation gives two digits, and each step of Halley's method triples them.
  const f64 logarithm = ::log1p(-size * size);
  const f64 middle = 2 / (M_PI * 0.147) + logarithm / 2;
  f64 x = size < 1e-3 ? size / M_2_SQRTPI : ::sqrt(::sqrt(middle * middle - logarithm / 0.147) - middle);
  for (int step = 0; step < 4; ++step) {
    const f64 excess = size < 0.5 ? ::erf(x) - size : (1 - size) - ::erfc(x);
    x -= excess / (M_2_SQRTPI * ::exp(-x * x) + x * excess);
  }
  return convert<T>(::copysign(x, y));
#endif
}

inline f64 inverse_power(f64 x, int s) {
  const f64 inverse = 1 / x;
  f64 result = inverse;
  for (int i = 1; i < s; ++i) result *= inverse;
  return result;
}

/// The sum of (x + k)^-s over all k >= 0, for x >= 0. With s = 1 it diverges, and this is its finite part, -digamma(x).
inline f64 hurwitz_zeta(int s, f64 x) {
  f64 total = 0;
  for (int k = 0; k < 12 + s && x < 12 + s; ++k, ++x) total += inverse_power(x, s);
  // The Euler-Maclaurin formula gives the rest. These are the Bernoulli numbers B(2j), each over (2j)!.
  constexpr f64 kTerms[] = {
      1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600, 1.0 / 47900160, -691.0 / 1307674368000, 1.0 / 74724249600};
  total += (s == 1 ? -::log(x) : inverse_power(x, s - 1) / (s - 1)) + inverse_power(x, s) / 2;
  f64 factor = s * inverse_power(x, s + 1);
  for (int j = 0; j < 7; ++j) {
    total += kTerms[j] * factor;
    factor *= (s + 2 * j + 1) * (s + 2 * j + 2) / (x * x);
  }
  return total;
}

/// Derivative number `order` + 1 of `lgamma`.
template <class T>
inline T polygamma(T order, T a) {
  const int s = static_cast<int>(order) + 1;
  const auto x = static_cast<f64>(a);
  const f64 sign = s % 2 == 0 ? 1 : -1;
  f64 scale = sign;
  for (int i = 2; i < s; ++i) scale *= i;
  if (!(x < 0)) return convert<T>(scale * hurwitz_zeta(s, x));
  if (x == ::floor(x)) return convert<T>(s % 2 == 0 ? infinity() : not_a_number());
  // The terms with x + k below zero are the difference of two such sums.
  const f64 below_zero = sign * (hurwitz_zeta(s, ::ceil(x) - x) - hurwitz_zeta(s, 1 - x));
  return convert<T>(scale * (hurwitz_zeta(s, x - ::floor(x)) + below_zero));
}

}  // namespace reel::element
