#pragma once

#include "kernels/element.h"
#include "kernels/special.h"

// The definitions of the functions that REEL_PRIMITIVES lists. T is f32, f64 or i64. Integers wrap, and never trap.
namespace reel::element {

// clang-format off
template <class T> inline T exp(T a) { return ::exp(a); }
template <class T> inline T exp2(T a) { return ::exp2(a); }
template <class T> inline T expm1(T a) { return ::expm1(a); }
template <class T> inline T log(T a) { return ::log(a); }
template <class T> inline T log2(T a) { return ::log2(a); }
template <class T> inline T log10(T a) { return ::log10(a); }
template <class T> inline T log1p(T a) { return ::log1p(a); }
template <class T> inline T sqrt(T a) { return ::sqrt(a); }
template <class T> inline T sin(T a) { return ::sin(a); }
template <class T> inline T cos(T a) { return ::cos(a); }
template <class T> inline T tan(T a) { return ::tan(a); }
template <class T> inline T asin(T a) { return ::asin(a); }
template <class T> inline T acos(T a) { return ::acos(a); }
template <class T> inline T atan(T a) { return ::atan(a); }
template <class T> inline T sinh(T a) { return ::sinh(a); }
template <class T> inline T cosh(T a) { return ::cosh(a); }
template <class T> inline T tanh(T a) { return ::tanh(a); }
template <class T> inline T asinh(T a) { return ::asinh(a); }
template <class T> inline T acosh(T a) { return ::acosh(a); }
template <class T> inline T atanh(T a) { return ::atanh(a); }
template <class T> inline T sigmoid(T a) { return 1 / (1 + ::exp(-a)); }
template <class T> inline T erf(T a) { return ::erf(a); }
template <class T> inline T erfc(T a) { return ::erfc(a); }
template <class T> inline T atan2(T a, T b) { return ::atan2(a, b); }
template <class T> inline T hypot(T a, T b) { return ::hypot(a, b); }
template <class T> inline T copysign(T a, T b) { return ::copysign(a, b); }

template <class T> inline T neg(T a) { return -a; }
template <class T> inline T abs(T a) { return ::fabs(a); }
template <class T> inline T floor(T a) { return ::floor(a); }
template <class T> inline T ceil(T a) { return ::ceil(a); }
template <class T> inline T round(T a) { return ::rint(a); }
template <class T> inline T trunc(T a) { return ::trunc(a); }
template <class T> inline T add(T a, T b) { return a + b; }
template <class T> inline T sub(T a, T b) { return a - b; }
template <class T> inline T mul(T a, T b) { return a * b; }
template <class T> inline T div(T a, T b) { return a / b; }
template <class T> inline T maximum(T a, T b) { return a > b || is_nan(a) ? a : b; }
template <class T> inline T minimum(T a, T b) { return a < b || is_nan(a) ? a : b; }
template <class T> inline T bit_and(T a, T b) { return convert<T>(convert<i64>(a) & convert<i64>(b)); }
template <class T> inline T bit_or(T a, T b) { return convert<T>(convert<i64>(a) | convert<i64>(b)); }
template <class T> inline T bit_xor(T a, T b) { return convert<T>(convert<i64>(a) ^ convert<i64>(b)); }
template <class T> inline T lt(T a, T b) { return a < b ? T(1) : T(0); }
template <class T> inline T le(T a, T b) { return a <= b ? T(1) : T(0); }
template <class T> inline T eq(T a, T b) { return a == b ? T(1) : T(0); }
template <class T> inline T ne(T a, T b) { return a != b ? T(1) : T(0); }
template <class T> inline T where(T condition, T a, T b) { return condition != 0 ? a : b; }

inline i64 add(i64 a, i64 b) { return static_cast<i64>(static_cast<u64>(a) + static_cast<u64>(b)); }
inline i64 sub(i64 a, i64 b) { return static_cast<i64>(static_cast<u64>(a) - static_cast<u64>(b)); }
inline i64 mul(i64 a, i64 b) { return static_cast<i64>(static_cast<u64>(a) * static_cast<u64>(b)); }
inline i64 neg(i64 a) { return sub(i64{0}, a); }
inline i64 abs(i64 a) { return a < 0 ? neg(a) : a; }
inline i64 floor(i64 a) { return a; }
inline i64 ceil(i64 a) { return a; }
inline i64 round(i64 a) { return a; }
inline i64 trunc(i64 a) { return a; }
// clang-format on

template <class T>
inline T rsqrt(T a) {
#ifdef __CUDACC_RTC__
  if constexpr (kSame<T, f32>) return ::rsqrtf(a);
#endif
  return 1 / ::sqrt(a);
}

template <class T>
inline T fmod(T a, T b) {
  if constexpr (kIsReal<T>) {
    return ::fmod(a, b);
  } else {
    return b == 0 || b == -1 ? 0 : a % b;
  }
}

template <class T>
inline T mod(T a, T b) {
  const T rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
inline T floor_div(T a, T b) {
  if constexpr (kIsReal<T>) {
    // Not floor(a / b): that quotient can round up to a whole number, and would then disagree with `mod`.
    const T rest = ::fmod(a, b);
    const T quotient = ::rint((a - rest) / b);
    return b == 0 ? a / b : quotient - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  } else {
    if (b == 0 || b == -1) return mul(a, b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  }
}

template <class T>
inline T pow(T base, T exponent) {
  return ::pow(base, exponent);
}

#ifdef __CUDACC_RTC__
/// For an exponent that neighbouring threads share, so that they branch together. A general power is far slower.
template <class T>
inline T pow_by_shared(T base, T exponent) {
  if (exponent + exponent == ::rint(exponent + exponent)) {
    if (exponent == 1) return base;
    if (exponent == 2) return base * base;
    if (exponent == 3) return base * base * base;
    if (exponent == -1) return 1 / base;
    if (exponent == -2) return 1 / base / base;
    if (base > 0 && exponent == T(0.5)) return sqrt(base);
    if (base > 0 && exponent == T(-0.5)) return rsqrt(base);
    if (base > 0 && exponent == T(-1.5)) return rsqrt(base) / base;
  }
  return ::pow(base, exponent);
}
#endif

inline i64 pow(i64 base, i64 exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  i64 result = 1;
  for (u64 bits = exponent; bits != 0; bits >>= 1, base = mul(base, base)) {
    if ((bits & 1) != 0) result = mul(result, base);
  }
  return result;
}

}  // namespace reel::element
