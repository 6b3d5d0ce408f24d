#pragma once

// The types of tensor elements and the conversions between them.
// The files in this folder are compiled both into the CPU back end and, by NVRTC, into GPU kernels.

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): it has the overloads that CUDA keeps in the global namespace
#include <cstring>
#endif

namespace reel::element {

using f64 = double;
using f32 = float;
using i64 = long;
using u64 = unsigned long;
using i32 = int;
using u32 = unsigned;
using u8 = unsigned char;
// NOLINTBEGIN(readability-identifier-naming): named as their dtypes, which generated source relies on
struct bf16 {
  unsigned short bits;
};
struct f16 {
  unsigned short bits;
};
struct boolean {
  u8 bits;
};
// NOLINTEND(readability-identifier-naming)

template <class A, class B>
inline constexpr bool kSame = false;
template <class A>
inline constexpr bool kSame<A, A> = true;
template <class T>
inline constexpr bool kIsReal = kSame<T, f32> || kSame<T, f64>;
template <class T>
inline constexpr bool kIsFloating = kIsReal<T> || kSame<T, bf16> || kSame<T, f16>;

template <class To, class From>
inline To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

inline f32 infinity() { return bit_cast<f32>(0x7F800000U); }
inline f32 not_a_number() { return bit_cast<f32>(0x7FC00000U); }

/// Unlike the libraries' `isnan`, it takes integers, and vectorizes.
template <class T>
inline bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

inline f32 from_f16(f16 x) {
#ifdef __CUDACC_RTC__
  f32 result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(x.bits));
  return result;
#else
  return static_cast<f32>(bit_cast<_Float16>(x));
#endif
}

inline f16 to_f16(f32 x) {
#ifdef __CUDACC_RTC__
  f16 result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
  return result;
#else
  return bit_cast<f16>(static_cast<_Float16>(x));
#endif
}

inline bf16 to_bf16(f32 x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  bf16 result;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
  return result;
#else
  const u32 bits = bit_cast<u32>(x);
  const u32 nearest_even = bits + 0x7FFFU + ((bits >> 16) & 1U);
  return {static_cast<unsigned short>(is_nan(x) ? 0x7FC0U : nearest_even >> 16)};
#endif
}

/// C++ leaves this undefined out of range, and the two devices differ, so it is pinned down: saturate, and NaN is 0.
template <class Real>
inline i64 truncate(Real x) {
  constexpr i64 kMax = 0x7FFFFFFFFFFFFFFF;
  if (is_nan(x)) return 0;
  if (x >= static_cast<Real>(0x1p63)) return kMax;
  return x <= static_cast<Real>(-0x1p63) ? -kMax - 1 : static_cast<i64>(x);
}

template <class To, class From>
inline To convert(From x) {
  if constexpr (kSame<To, From>) {
    return x;
  } else if constexpr (kSame<From, bf16>) {
    return convert<To>(bit_cast<f32>(static_cast<u32>(x.bits) << 16));
  } else if constexpr (kSame<From, f16>) {
    return convert<To>(from_f16(x));
  } else if constexpr (kSame<From, boolean>) {
    return convert<To>(static_cast<i32>(x.bits != 0));
  } else if constexpr (kSame<To, bf16>) {
    return to_bf16(static_cast<f32>(x));
  } else if constexpr (kSame<To, f16>) {
    return to_f16(static_cast<f32>(x));
  } else if constexpr (kSame<To, boolean>) {
    return {static_cast<u8>(x != 0)};
  } else if constexpr (kIsReal<From> && !kIsReal<To>) {
    return static_cast<To>(truncate(x));
  } else {
    return static_cast<To>(x);
  }
}

/// One operand of a launch: a tensor's address or a number. A number comes by value, unless `data` points to it,
/// which is how a captured graph sees new numbers at each replay.
struct Argument {
  void* data;
  i64 bits;

  /// The number, which was given as a `Given`: f64, or i64 for integers and bools.
  template <class Given>
  Given number() const {
    return bit_cast<Given>(data != nullptr ? *static_cast<const i64*>(data) : bits);
  }
};

/// An index out of range, kept until the host throws it. `message` is the address of a format string on the host.
struct Fault {
  u64 message;
  i64 value;
  i64 limit;
};

/// Where a GPU keeps its fault, with a flag in host memory that it sets to say so.
struct FaultSlot {
  Fault fault;
  volatile int* raised;
};

/// What a gather yields in place of an element that is not there, so that nothing downstream looks plausible.
template <class T>
inline T missing_element() {
  return convert<T>(kIsFloating<T> ? not_a_number() : 0.0F);
}

}  // namespace reel::element
