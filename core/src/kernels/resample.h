#pragma once

#include "kernels/element.h"

// How the elements along one axis of a padded or interpolated tensor come from those of the original.
namespace reel::element {

enum class Resampling : u8 { reflect, replicate, circular, nearest, nearest_exact, linear, cubic };

/// The rules for borders use `before`. For the others, output o lies at `(o + centre) * scale - shift` of the input.
struct AxisMap {
  i64 input_size;
  i64 output_size;
  i64 before;
  f64 scale;
  f64 inverse_scale;
  f64 centre;
  f64 shift;
};

template <class Int>
inline Int clamped(Int value, Int low, Int high) {
  return value < low ? low : value > high ? high : value;
}

/// One axis of a linear map, which can be read both ways: the inputs of an output, and the outputs of an input.
/// The second way makes the gradient a gather, with no atomics and no zeroed memory.
template <Resampling kRule, class Real, class Int>
struct ResampledAxis {
  static constexpr int kTaps = kRule == Resampling::cubic ? 4 : kRule == Resampling::linear ? 2 : 1;
  static constexpr bool kFolds = kRule == Resampling::reflect || kRule == Resampling::circular;

  struct Tap {
    Int index;
    Real weight;
  };
  struct Range {
    Int first;
    Int end;
  };

  AxisMap map;

  /// Input number `tap` of the `kTaps` that `output` is made of.
  Tap source(Int output, int tap) const {
    if constexpr (kFolds || kRule == Resampling::replicate) {
      const Int place = output - before();
      if (place >= 0 && place <= last()) return {place, 1};
      if constexpr (kRule == Resampling::reflect) return {place < 0 ? -place : last() - (place - last()), 1};
      if constexpr (kRule == Resampling::circular) return {place < 0 ? place + last() + 1 : place - last() - 1, 1};
      return {place < 0 ? 0 : last(), 1};
    } else {
      const Real place = position(output);
      const Real whole = ::floor(place);
      return {clamped<Int>(static_cast<Int>(whole) + tap - kTapsBefore, 0, last()), weight(place - whole, tap)};
    }
  }

  /// The numbers to try `reader` with.
  Range candidates(Int input) const {
    if constexpr (kFolds) {
      return {0, 3};
    } else if constexpr (kRule == Resampling::replicate) {
      return {input == 0 ? 0 : clamped<Int>(input + before(), 0, outputs()),
              input == last() ? outputs() : clamped<Int>(input + before() + 1, 0, outputs())};
    } else {
      return {input == 0 ? 0 : first_from(input - kTaps / 2),
              input == last() ? outputs() : first_from(input + kTapsBefore + 1)};
    }
  }

  /// An output and the weight of `input` in it. If the weight is zero, the output may not exist.
  Tap reader(Int input, Int candidate) const {
    if constexpr (kFolds) {
      // The element itself, and its images before and after the tensor. Nothing is mirrored onto itself.
      constexpr bool kMirrors = kRule == Resampling::reflect;
      const Int earlier = kMirrors ? -input : input - last() - 1;
      const Int later = kMirrors ? last() + (last() - input) : input + last() + 1;
      const Int place = candidate == 0 ? input : candidate == 1 ? earlier : later;
      const Int output = place + before();
      const bool exists = (candidate == 0 || place != input) && output >= 0 && output < outputs();
      return {output, static_cast<Real>(exists)};
    } else if constexpr (kTaps == 1) {
      return {candidate, 1};
    } else {
      Real total = 0;
      for (int tap = 0; tap < kTaps; ++tap) {
        const Tap each = source(candidate, tap);
        total += each.index == input ? each.weight : 0;
      }
      return {candidate, total};
    }
  }

 private:
  static constexpr int kTapsBefore = (kTaps - 1) / 2;

  Int last() const { return static_cast<Int>(map.input_size) - 1; }
  Int outputs() const { return static_cast<Int>(map.output_size); }
  Int before() const { return static_cast<Int>(map.before); }

  Real position(Int output) const {
    const Real place = (static_cast<Real>(output) + static_cast<Real>(map.centre)) * static_cast<Real>(map.scale) -
                       static_cast<Real>(map.shift);
    return kRule == Resampling::linear && place < 0 ? 0 : place;
  }

  /// The first output that lies at or past `input`. Rounding can move it, so the estimate is checked both ways.
  Int first_from(Int input) const {
    const auto place = static_cast<Real>(input);
    const Real estimate = (place + static_cast<Real>(map.shift)) * static_cast<Real>(map.inverse_scale);
    auto output = static_cast<Int>(clamped<Real>(estimate, 0, static_cast<Real>(outputs())));
    while (output > 0 && position(output - 1) >= place) --output;
    while (output < outputs() && position(output) < place) ++output;
    return output;
  }

  static Real weight(Real fraction, int tap) {
    if constexpr (kTaps == 4) {
      // Keys' cubic convolution, with the parameter that PyTorch and OpenCV use.
      constexpr Real kA = -0.75;
      const Real distance = tap < 2 ? fraction + static_cast<Real>(1 - tap) : static_cast<Real>(tap - 1) - fraction;
      if (tap == 1 || tap == 2) return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
      return (((distance - 5) * distance + 8) * distance - 4) * kA;
    } else {
      return kTaps == 1 ? 1 : tap == 0 ? 1 - fraction : fraction;
    }
  }
};

}  // namespace reel::element
