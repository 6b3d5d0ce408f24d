#pragma once

#include "kernels/primitives.h"

// How each reduction starts, takes an element, merges two partial results and finishes. A reducer's bytes are its
// whole state, and merging in any order gives the same result up to rounding.
namespace reel::element {

template <class T, bool kMean>
struct Total {
  using Value = T;
  T total;

  static Total start() { return {0}; }
  void take(T value, i64 /*position*/) { total = add(total, value); }
  void merge(const Total& other) { take(other.total, 0); }
  T finish(i64 count) const {
    if constexpr (kMean && kIsReal<T>) return total / static_cast<T>(count);
    return total;
  }
};

template <class T, bool kLargest>
struct Extreme {
  using Value = T;
  T best;

  static Extreme start() { return {convert<T>(kLargest ? -infinity() : infinity())}; }
  void take(T value, i64 /*position*/) { best = kLargest ? maximum(best, value) : minimum(best, value); }
  void merge(const Extreme& other) { take(other.best, 0); }
  T finish(i64 /*count*/) const { return best; }
};

template <class T, bool kLargest>
struct ExtremePosition {
  using Value = T;
  T best;
  i64 where;

  static ExtremePosition start() { return {Extreme<T, kLargest>::start().best, 0x7FFFFFFFFFFFFFFF}; }
  void take(T value, i64 position) {
    const bool tied = value == best || (is_nan(value) && is_nan(best));
    const bool wins = tied ? position < where : (kLargest ? value > best : value < best) || is_nan(value);
    best = wins ? value : best;
    where = wins ? position : where;
  }
  void merge(const ExtremePosition& other) { take(other.best, other.where); }
  i64 finish(i64 /*count*/) const { return where; }
};

// clang-format off
template <class T> using Sum = Total<T, false>;
template <class T> using Mean = Total<T, true>;
template <class T> using Max = Extreme<T, true>;
template <class T> using Min = Extreme<T, false>;
template <class T> using ArgMax = ExtremePosition<T, true>;
template <class T> using ArgMin = ExtremePosition<T, false>;
// clang-format on

}  // namespace reel::element
