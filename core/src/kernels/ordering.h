#pragma once

#include "kernels/element.h"

namespace reel::element {

/// An element's bits, as a u32 or u64.
template <class T>
inline auto bits_of(T x) {
  if constexpr (sizeof(T) == 8) {
    return bit_cast<u64>(x);
  } else if constexpr (sizeof(T) == 4) {
    return bit_cast<u32>(x);
  } else if constexpr (kSame<T, u8>) {
    return u32{x};
  } else {
    return u32{x.bits};
  }
}

/// An unsigned number, no wider than `T`, that sorts as `x` should: every NaN last, and both zeros together.
template <class T>
inline auto sort_key(T x, bool descending = false) {
  auto key = bits_of(x);
  using Key = decltype(key);
  constexpr Key kSign = Key{1} << (8 * sizeof(T) - 1);
  constexpr Key kAll = kSign | (kSign - 1);
  if constexpr (kIsFloating<T>) {
    constexpr int kFractionBits = kSame<T, f64> ? 52 : (kSame<T, f32> ? 23 : (kSame<T, f16> ? 10 : 7));
    constexpr Key kInfinity = kSign - (Key{1} << kFractionBits);
    const Key magnitude = key & (kSign - 1);
    key = magnitude > kInfinity ? kAll : (key >= kSign ? kSign - magnitude : kSign + magnitude);
  } else if constexpr (sizeof(T) > 1) {
    key ^= kSign;
  }
  return descending ? key ^ kAll : key;
}

/// How many of the `length` ascending elements come before `value`; with `right`, equal ones do too.
template <class T, class Index>
inline Index count_before(const T* sorted, Index length, T value, bool right) {
  const auto key = sort_key(value);
  Index low = 0;
  for (Index high = length; low < high;) {
    const Index middle = low + (high - low) / 2;
    const auto other = sort_key(sorted[middle]);
    if (other < key || (right && other == key)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace reel::element
