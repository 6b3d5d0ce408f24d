#pragma once

#include <reel/core/tensor.h>

#include <initializer_list>
#include <optional>

namespace reel {

/// The dimensions to reduce: one, a list, or (`{}`) all of them.
struct Axes {
  Dims dims;

  Axes() = default;
  Axes(int dim) : dims{dim} {}
  Axes(std::initializer_list<std::int64_t> list) : dims(list) {}
  Axes(const Dims& list) : dims(list) {}
};

struct ReduceOptions {
  bool keepdim = false;
};

struct SumOptions {
  bool keepdim = false;
  /// The result's type. By default that of a floating input, and i64 for any other.
  std::optional<DType> dtype{};
};

struct VarianceOptions {
  /// Subtracted from the count: 1 gives the unbiased estimate.
  std::int64_t correction = 1;
  bool keepdim = false;
};

Tensor sum(const Tensor& x, const Axes& axes = {}, const SumOptions& options = {});
/// Needs a floating input or a floating `dtype`.
Tensor mean(const Tensor& x, const Axes& axes = {}, const SumOptions& options = {});
Tensor var(const Tensor& x, const Axes& axes = {}, const VarianceOptions& options = {});
/// NaN wins, and ties share the gradient.
Tensor amax(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
Tensor amin(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
inline Tensor max(const Tensor& x) { return amax(x); }
inline Tensor min(const Tensor& x) { return amin(x); }
/// The position of the first extreme (or NaN), counted in row-major order over the reduced dimensions.
Tensor argmax(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
Tensor argmin(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});

struct Extremes {
  Tensor values;
  Tensor indices;
};

/// The first extreme (or NaN) along `dim` and its position. That element alone gets the gradient.
Extremes max(const Tensor& x, int dim, const ReduceOptions& options = {});
Extremes min(const Tensor& x, int dim, const ReduceOptions& options = {});

Tensor logsumexp(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
Tensor any(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});
Tensor all(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});

/// Undoes broadcasting: sums `x` down to `shape`, which must broadcast to the shape of `x`.
Tensor sum_to_size(const Tensor& x, const Shape& shape, std::optional<DType> dtype = {});

}  // namespace reel
