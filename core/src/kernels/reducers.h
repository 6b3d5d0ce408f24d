#pragma once

#include "kernels/primitives.h"

// How each reduction starts, takes an element, merges two partial results and finishes. A reducer's bytes are its
// whole state, and merging in any order gives the same result up to rounding. `finish` gives one of `kResults`, and
// takes the number to divide by: the count of elements, less any correction.
namespace reel::element {

template <class T, bool kMean>
struct Total {
  using Value = T;
  static constexpr int kResults = 1;
  T total;

  static Total start() { return {0}; }
  void take(T value, i64 /*position*/) { total = add(total, value); }
  void merge(const Total& other) { take(other.total, 0); }
  T finish(i64 divisor, int /*result*/) const {
    if constexpr (kMean && kIsReal<T>) return total / static_cast<T>(divisor);
    return total;
  }
};

template <class T>
struct Product {
  using Value = T;
  static constexpr int kResults = 1;
  T product;

  static Product start() { return {1}; }
  void take(T value, i64 /*position*/) { product = mul(product, value); }
  void merge(const Product& other) { take(other.product, 0); }
  T finish(i64 /*divisor*/, int /*result*/) const { return product; }
};

/// Welford's method, which never subtracts large sums. The results are the variance and the mean.
template <class T>
struct Variance {
  using Value = T;
  static constexpr int kResults = 2;
  T count;
  T mean;
  /// Of the distances from `mean`.
  T squares;

  static Variance start() { return {0, 0, 0}; }
  void take(T value, i64 /*position*/) {
    const T distance = value - mean;
    count += 1;
    mean += distance * reciprocal(count);
    squares += distance * (value - mean);
  }
  void merge(const Variance& other) {
    if (other.count == 0) return;
    const T distance = other.mean - mean;
    const T share = count == 0 ? 1 : other.count * reciprocal(count + other.count);
    squares += other.squares + distance * (distance * (count * share));
    mean += distance * share;
    count += other.count;
  }
  T finish(i64 divisor, int result) const {
    if (count == 0) return not_a_number();
    return result == 0 ? squares / static_cast<T>(divisor) : mean;
  }

  /// Within an ulp, and exact at 1. A full division for each element would leave the GPU short of instructions.
  static T reciprocal(T count) {
#ifdef __CUDACC_RTC__
    if constexpr (kSame<T, f32>) {
      f32 result;
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(count));
      return result;
    }
#endif
    return 1 / count;
  }
};

template <class T>
struct Norm {
  using Value = T;
  static constexpr int kResults = 1;
  T squares;

  static Norm start() { return {0}; }
  void take(T value, i64 /*position*/) { squares += value * value; }
  void merge(const Norm& other) { squares += other.squares; }
  T finish(i64 /*divisor*/, int /*result*/) const { return sqrt(squares); }
};

template <class T, bool kLargest>
struct Extreme {
  using Value = T;
  static constexpr int kResults = 1;
  T best;

  static Extreme start() { return {convert<T>(kLargest ? -infinity() : infinity())}; }
  void take(T value, i64 /*position*/) { best = kLargest ? maximum(best, value) : minimum(best, value); }
  void merge(const Extreme& other) { take(other.best, 0); }
  T finish(i64 /*divisor*/, int /*result*/) const { return best; }
};

template <class T, bool kLargest>
struct ExtremePosition {
  using Value = T;
  static constexpr int kResults = 1;
  T best;
  i64 where;

  /// If nothing beats the starting value, all elements equal it, and the first is the answer.
  static ExtremePosition start() { return {Extreme<T, kLargest>::start().best, 0}; }
  /// Positions come in rising order, so a tie keeps the earlier one.
  void take(T value, i64 position) {
    const bool wins = is_beaten_by(value);
    best = wins ? value : best;
    where = wins ? position : where;
  }
  void merge(const ExtremePosition& other) {
    if (other.where < where && !other.is_beaten_by(best))
      *this = other;
    else
      take(other.best, other.where);
  }
  /// A NaN beats every number.
  bool is_beaten_by(T value) const { return !(kLargest ? value <= best : value >= best) && !is_nan(best); }
  i64 finish(i64 /*divisor*/, int /*result*/) const { return where; }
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
