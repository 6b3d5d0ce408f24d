#pragma once

#include <reel/core/reduce.h>

// All of these are stable: equal elements keep their order. NaN counts as larger than any number, and -0 equals 0.
namespace reel {

struct SortOptions {
  bool descending = false;
};

/// The values in order along `dim`, and the i64 positions that they came from.
Extremes sort(const Tensor& x, int dim = -1, const SortOptions& options = {});
Tensor argsort(const Tensor& x, int dim = -1, const SortOptions& options = {});

struct TopkOptions {
  bool largest = true;
};

/// The `k` largest or smallest along `dim`, the most extreme first.
Extremes topk(const Tensor& x, std::int64_t k, int dim = -1, const TopkOptions& options = {});

struct SearchOptions {
  /// Goes after the elements that equal a value, not before them.
  bool right = false;
};

/// Where each of `values` would go in the ascending last dimension of `sorted`, as i64. `sorted` has one dimension, or
/// else the leading dimensions of `values`.
Tensor searchsorted(const Tensor& sorted, const Tensor& values, const SearchOptions& options = {});

}  // namespace reel
