#pragma once

#include "kernels/element.h"

// Tensors that are a function of position alone, so that they come out the same on any device and thread count.
namespace reel::element {

enum class Sequence : u8 { positions, bits, uniform, normal };

template <class T>
struct Pair {
  T first;
  T second;
};

/// Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each counter and key.
inline Pair<u64> philox(u64 counter_low, u64 counter_high, u64 key) {
  u32 c0 = static_cast<u32>(counter_low), c1 = static_cast<u32>(counter_low >> 32);
  u32 c2 = static_cast<u32>(counter_high), c3 = static_cast<u32>(counter_high >> 32);
  u32 k0 = static_cast<u32>(key), k1 = static_cast<u32>(key >> 32);
  for (int round = 0; round < 10; ++round, k0 += 0x9E3779B9U, k1 += 0xBB67AE85U) {
    const u64 p0 = u64{0xD2511F53U} * c0;
    const u64 p1 = u64{0xCD9E8D57U} * c2;
    c0 = static_cast<u32>(p1 >> 32) ^ c1 ^ k0;
    c1 = static_cast<u32>(p1);
    c2 = static_cast<u32>(p0 >> 32) ^ c3 ^ k1;
    c3 = static_cast<u32>(p0);
  }
  return {u64{c1} << 32 | c0, u64{c3} << 32 | c2};
}

/// In [0, 1), with no more bits than `T` holds, so that rounding cannot reach 1.
template <class T>
inline auto unit_interval(u64 bits) {
  if constexpr (kSame<T, f64>) {
    return static_cast<f64>(bits >> 11) * 0x1p-53;
  } else {
    constexpr int kDigits = kSame<T, bf16> ? 8 : (kSame<T, f16> ? 11 : 24);
    return static_cast<f32>(static_cast<i32>(bits >> (64 - kDigits))) / (1 << kDigits);
  }
}

/// The Box-Muller transform.
template <class Real>
inline Pair<Real> two_normals(Pair<u64> bits) {
  const Real radius = ::sqrt(-2 * ::log(1 - unit_interval<Real>(bits.first)));
  const Real angle = static_cast<Real>(6.283185307179586) * unit_interval<Real>(bits.second);
  return {radius * ::cos(angle), radius * ::sin(angle)};
}

/// Writes elements `2 * pair` and `2 * pair + 1` of a sequence of `count`.
template <Sequence kSequence, class T>
inline void generate_pair(T* out, i64 count, i64 pair, u64 seed, u64 draw) {
  const auto write = [&](auto values) {
    out[2 * pair] = convert<T>(values.first);
    if (2 * pair + 1 < count) out[2 * pair + 1] = convert<T>(values.second);
  };
  if constexpr (kSequence == Sequence::positions) {
    write(Pair<i64>{2 * pair, 2 * pair + 1});
  } else {
    const Pair<u64> bits = philox(pair, draw, seed);
    if constexpr (kSequence == Sequence::bits) {
      write(Pair<i64>{static_cast<i64>(bits.first >> 1), static_cast<i64>(bits.second >> 1)});
    } else if constexpr (kSequence == Sequence::uniform) {
      write(Pair<decltype(unit_interval<T>(0))>{unit_interval<T>(bits.first), unit_interval<T>(bits.second)});
    } else {
      write(two_normals<decltype(unit_interval<T>(0))>(bits));
    }
  }
}

}  // namespace reel::element
