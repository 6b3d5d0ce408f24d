#pragma once

#include <reel/core/tensor.h>

// Indices are i64 or i32, from 0 up to the size of the dimension. One outside that range is an error. The CPU throws at
// once, or under `compile` when the recording has run; the GPU at the next read, `synchronize` or optimizer step that
// follows its discovery. Optimizer steps and running means and variances are skipped in between; other ops still run.
namespace reel {

/// For `dim` 1: result[i][j][k] = x[i][index[i][j][k]][k].
Tensor gather(const Tensor& x, int dim, const Tensor& index);

/// The slices of `x` along `dim` that the one-dimensional `index` names. The result keeps the layout of `x`.
Tensor index_select(const Tensor& x, int dim, const Tensor& index);

/// i64 [..., classes], with a 1 at each label and 0 elsewhere.
Tensor one_hot(const Tensor& labels, std::int64_t classes);

}  // namespace reel
