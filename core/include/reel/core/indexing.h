#pragma once

#include <reel/core/tensor.h>

#include <vector>

// Indices are i64 or i32, from 0 up to the size of the dimension. One outside that range is an error. The CPU throws at
// once, or under `compile` when the recording has run; the GPU at the next read, `synchronize` or optimizer step that
// follows its discovery. Optimizer steps and running means and variances are skipped in between; other ops still run.
namespace reel {

/// For `dim` 1: result[i][j][k] = x[i][index[i][j][k]][k].
Tensor gather(const Tensor& x, int dim, const Tensor& index);

/// The slices of `x` along `dim` that the one-dimensional `index` names. The result keeps the layout of `x`.
Tensor index_select(const Tensor& x, int dim, const Tensor& index);

/// Python's `x[i, j, ...]`. Each entry is a tensor of indices, which may count from the end, or a bool mask over as
/// many dimensions as it has, or `{}` for `:`. They broadcast together. A mask makes the host wait for the device.
Tensor index(const Tensor& x, const std::vector<Tensor>& indices);

struct IndexPutOptions {
  /// Adds the values, in place of assigning them.
  bool accumulate = false;
};

/// A copy of `x` after `x[i, j, ...] = values`, which broadcast. Of several values for one place, the last wins.
Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Operand& values,
                 const IndexPutOptions& options = {});
/// The same, in place.
const Tensor& index_put_(const Tensor& x, const std::vector<Tensor>& indices, const Operand& values,
                         const IndexPutOptions& options = {});

// The shapes of these two depend on values, so the host waits for the device.
/// The elements where `mask` holds, in row-major order. The two broadcast together.
Tensor masked_select(const Tensor& x, const Tensor& mask);
/// i64 [count, dimensions]: the positions of the elements that are not zero, in row-major order.
Tensor nonzero(const Tensor& x);

/// i64 [..., classes], with a 1 at each label and 0 elsewhere.
Tensor one_hot(const Tensor& labels, std::int64_t classes);

}  // namespace reel
