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
  /// The results' type. By default the input's.
  std::optional<DType> dtype{};
};

struct VarMean {
  Tensor var;
  Tensor mean;
};

struct StddevMean {
  Tensor stddev;
  Tensor mean;
};

struct VectorNormOptions {
  /// Any number: 0 counts what is not zero, and the infinities give the largest and the smallest magnitude.
  double p = 2;
  bool keepdim = false;
  std::optional<DType> dtype{};
};

struct NormalizeOptions {
  double p = 2;
  Axes dim = 1;
  double eps = 1e-12;
};

struct CosineSimilarityOptions {
  int dim = 1;
  double eps = 1e-8;
};

Tensor sum(const Tensor& x, const Axes& axes = {}, const SumOptions& options = {});
Tensor prod(const Tensor& x, const Axes& axes = {}, const SumOptions& options = {});
/// Needs a floating input or a floating `dtype`.
Tensor mean(const Tensor& x, const Axes& axes = {}, const SumOptions& options = {});
Tensor var(const Tensor& x, const Axes& axes = {}, const VarianceOptions& options = {});
/// Both in one pass.
VarMean var_mean(const Tensor& x, const Axes& axes = {}, const VarianceOptions& options = {});
/// PyTorch's `std`, which is a namespace here. Where it is zero, so is its gradient.
Tensor stddev(const Tensor& x, const Axes& axes = {}, const VarianceOptions& options = {});
StddevMean stddev_mean(const Tensor& x, const Axes& axes = {}, const VarianceOptions& options = {});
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
Tensor count_nonzero(const Tensor& x, const Axes& axes = {}, const ReduceOptions& options = {});

/// The p-norm of the elements along `axes`, as `torch.linalg.vector_norm`. Elements that are zero get no gradient.
Tensor norm(const Tensor& x, const Axes& axes = {}, const VectorNormOptions& options = {});
/// `x` over its norm, or over `eps` where that is larger.
Tensor normalize(const Tensor& x, const NormalizeOptions& options = {});
/// The dot product over both norms, each of which counts as at least `eps`. The operands broadcast.
Tensor cosine_similarity(const Tensor& a, const Tensor& b, const CosineSimilarityOptions& options = {});

/// Undoes broadcasting: sums `x` down to `shape`, which must broadcast to the shape of `x`.
Tensor sum_to_size(const Tensor& x, const Shape& shape, std::optional<DType> dtype = {});

}  // namespace reel
