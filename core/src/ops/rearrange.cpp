#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/rearrange.h>
#include <reel/core/shape.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include "ops/reduce.h"

namespace reel {
namespace {

/// How far each position of a matrix of `x` lies above the main diagonal.
Tensor heights(const char* op, const Tensor& x) {
  if (x.dim() < 2) fail("{}: input {} needs at least two dimensions", op, x.shape());
  const TensorOptions beside{.device = x.device()};
  return arange(x.size(-1), beside) - arange(x.size(-2), beside).unsqueeze(1);
}

}  // namespace

Tensor flip(const Tensor& x, const Axes& axes) {
  const std::uint8_t dims = ops::checked_dims("flip", x, axes);
  Tensor result = x;
  for (int dim = 0; dim < x.dim(); ++dim) {
    if (((dims >> dim) & 1U) != 0)
      result = index_select(result, dim, arange(x.size(dim) - 1, -1, -1, {.device = x.device()}));
  }
  return x.dim() == 0 ? x.clone() : result;
}

Tensor roll(const Tensor& x, std::int64_t shift, int dim) {
  const std::size_t rolled = wrap_dim("roll", dim, x.shape());
  if (x.numel() <= 1) return x.clone();
  const std::int64_t size = x.shape()[rolled];
  // The shift stays a number, so that a plan serves every shift.
  return index_select(x, dim, (arange(size, {.device = x.device()}) - shift % size) % size);
}

Tensor repeat(const Tensor& x, const Dims& counts) {
  if (counts.size() < x.shape().size())
    fail("repeat: the counts {} are fewer than the dimensions of {}", counts, x.shape());
  check_shape("repeat", counts);
  Tensor result = x;
  while (result.shape().size() < counts.size()) result = result.unsqueeze(0);
  bool copied = false;
  for (int dim = result.dim() - 1; dim >= 0; --dim) {
    if (counts[dim] == 1) continue;
    Shape tiled = result.shape();
    tiled.insert(dim, counts[dim]);
    result = result.unsqueeze(dim).expand(tiled).contiguous().flatten(dim, dim + 1);
    copied = true;
  }
  return copied ? result : result.clone();
}

Tensor repeat_interleave(const Tensor& x, std::int64_t count, int dim) {
  if (count < 0) fail("repeat_interleave: the count is {}, but must not be negative", count);
  if (x.dim() == 0) fail("repeat_interleave: the input has no dimensions");
  const auto repeated = static_cast<int>(wrap_dim("repeat_interleave", dim, x.shape()));
  Shape shape = x.shape();
  shape.insert(repeated + 1, count);
  return x.unsqueeze(repeated + 1).expand(shape).clone().flatten(repeated, repeated + 1);
}

Tensor tril(const Tensor& x, std::int64_t diagonal) { return where(heights("tril", x) <= diagonal, x, false); }
Tensor triu(const Tensor& x, std::int64_t diagonal) { return where(heights("triu", x) >= diagonal, x, false); }

}  // namespace reel
