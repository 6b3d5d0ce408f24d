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

/// Values are made four at a time, which is what one call of `philox` has bits for.
template <class T>
struct Quad {
  T lanes[4];
};

/// Random bits for elements `4 * quad` onwards, at the top of each lane: 64 of them if `kWide`, and otherwise 32.
template <bool kWide>
inline Quad<u64> random_bits(u64 quad, u64 draw, u64 seed) {
  const Pair<u64> bits = philox(kWide ? 2 * quad : quad, draw, seed);
  if constexpr (kWide) {
    const Pair<u64> more = philox(2 * quad + 1, draw, seed);
    return {{bits.first, bits.second, more.first, more.second}};
  } else {
    return {{bits.first << 32, bits.first >> 32 << 32, bits.second << 32, bits.second >> 32 << 32}};
  }
}

/// The Box-Muller transform.
inline Pair<f64> two_normals(u64 first, u64 second) {
  const f64 radius = ::sqrt(-2 * ::log(1 - unit_interval<f64>(first)));
  const f64 angle = 6.283185307179586 * unit_interval<f64>(second);
  return {radius * ::cos(angle), radius * ::sin(angle)};
}

/// The same in f32. Small fractions keep all 32 bits, so the tails reach 6.7 deviations.
inline Pair<f32> two_normals(u32 first, u32 second) {
  const f32 radius = ::sqrt(-2 * ::log((static_cast<f32>(first) + 0.5F) * 0x1p-32F));
  constexpr f32 kRadiansPerStep = 0x1.921fb6p-30F;  // pi / 2^31
  const f32 angle = static_cast<f32>(static_cast<i32>(second)) * kRadiansPerStep;
#ifdef __CUDACC_RTC__
  return {radius * __cosf(angle), radius * __sinf(angle)};  // From -pi to pi, these are good to 21 bits.
#else
  return {radius * ::cos(angle), radius * ::sin(angle)};
#endif
}

/// Elements `4 * quad` onwards of a sequence.
template <Sequence kSequence, class T>
inline Quad<T> generate_quad(i64 quad, u64 seed, u64 draw) {
  constexpr bool kWide = sizeof(T) == 8;
  Quad<T> values;
  if constexpr (kSequence == Sequence::positions) {
    for (int i = 0; i < 4; ++i) values.lanes[i] = convert<T>(4 * quad + i);
  } else if constexpr (kSequence == Sequence::normal) {
    const Quad<u64> bits = random_bits<kWide>(quad, draw, seed);
    const auto word = [&](int i) {
      if constexpr (kWide) {
        return bits.lanes[i];
      } else {
        return static_cast<u32>(bits.lanes[i] >> 32);
      }
    };
    for (int i = 0; i < 4; i += 2) {
      const auto normals = two_normals(word(i), word(i + 1));
      values.lanes[i] = convert<T>(normals.first);
      values.lanes[i + 1] = convert<T>(normals.second);
    }
  } else {
    const Quad<u64> bits = random_bits<kWide>(quad, draw, seed);
    for (int i = 0; i < 4; ++i) {
      values.lanes[i] = kSequence == Sequence::bits ? convert<T>(static_cast<i64>(bits.lanes[i] >> 1))
                                                    : convert<T>(unit_interval<T>(bits.lanes[i]));
    }
  }
  return values;
}

}  // namespace reel::element
