#pragma once

#include <reel/core/tensor.h>

// Each of these returns a copy of `x` with the places that `index` names changed. Indices are checked as `gather`
// checks them. Where several assign to one place, the last wins, on every device, and it alone gets the gradient.
namespace reel {

/// For `dim` 1: result[i][index[i][j][k]][k] = source[i][j][k]. The source may be a single value.
Tensor scatter(const Tensor& x, int dim, const Tensor& index, const Operand& source);
Tensor scatter_add(const Tensor& x, int dim, const Tensor& index, const Operand& source);

enum class ScatterReduction : std::uint8_t { sum, mean, amax, amin };

struct ScatterReduceOptions {
  /// Whether a place's old value counts among those that are reduced into it.
  bool include_self = true;
};

/// Tied extremes share the gradient.
Tensor scatter_reduce(const Tensor& x, int dim, const Tensor& index, const Operand& source, ScatterReduction reduction,
                      const ScatterReduceOptions& options = {});

// The counterparts of `index_select`: slice i of `source` along `dim` goes to slice index[i].
Tensor index_copy(const Tensor& x, int dim, const Tensor& index, const Tensor& source);
Tensor index_add(const Tensor& x, int dim, const Tensor& index, const Tensor& source);
Tensor index_fill(const Tensor& x, int dim, const Tensor& index, Scalar value);

}  // namespace reel
