#pragma once

#include "kernels/primitives.h"

// How scans and scatters join an earlier value with a later one. All are associative, but not all commute.
namespace reel::element {

enum class Combiner : u8 { assign, add, multiply, maximum, minimum };

template <Combiner kCombiner, class T>
inline T combine(T earlier, T later) {
  if constexpr (kCombiner == Combiner::add) return add(earlier, later);
  if constexpr (kCombiner == Combiner::multiply) return mul(earlier, later);
  if constexpr (kCombiner == Combiner::maximum) return maximum(earlier, later);
  if constexpr (kCombiner == Combiner::minimum) return minimum(earlier, later);
  return later;
}

/// The state of a scan after a stretch of elements. `of` takes one element of each input.
template <class T, Combiner kCombiner>
struct Running {
  using Value = T;
  static constexpr int kInputs = 1;
  T value;

  static Running start() { return {static_cast<T>(kCombiner == Combiner::multiply)}; }
  static Running of(T element, T /*same*/) { return {element}; }
  Running then(const Running& later) const { return {combine<kCombiner>(value, later.value)}; }
};

template <class T>
using RunningSum = Running<T, Combiner::add>;
template <class T>
using RunningProduct = Running<T, Combiner::multiply>;

/// y = factor * previous + term, as a function of `previous`. Such functions compose, so the recurrence is a scan.
template <class T>
struct Recurrence {
  using Value = T;
  static constexpr int kInputs = 2;
  T factor;
  T value;

  static Recurrence start() { return {1, 0}; }
  static Recurrence of(T factor, T term) { return {factor, term}; }
  Recurrence then(const Recurrence& later) const {
    // A stretch's factor may have overflowed, which must not turn a zero into NaN.
    return {factor * later.factor, value == 0 ? later.value : later.factor * value + later.value};
  }
};

}  // namespace reel::element
