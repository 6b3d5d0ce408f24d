#pragma once

#include <reel/core/reduce.h>

// Ops that copy a tensor's elements into another order, or mask some of them.
namespace reel {

/// Reverses the order along `axes`.
Tensor flip(const Tensor& x, const Axes& axes);

/// Moves each element `shift` places up along `dim`. Those that pass the end come round to the start.
Tensor roll(const Tensor& x, std::int64_t shift, int dim);

/// Tiles `x` `counts[d]` times along each dimension d. Extra counts add leading dimensions.
Tensor repeat(const Tensor& x, const Dims& counts);

/// Each slice along `dim`, `count` times in a row.
Tensor repeat_interleave(const Tensor& x, std::int64_t count, int dim);

/// The lower or upper triangle of each matrix in `x`, with zeros elsewhere. A positive `diagonal` moves the border,
/// which is included, above the main diagonal.
Tensor tril(const Tensor& x, std::int64_t diagonal = 0);
Tensor triu(const Tensor& x, std::int64_t diagonal = 0);

}  // namespace reel
