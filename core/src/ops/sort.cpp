#include "ops/sort.h"

#include <reel/core/shape.h>
#include <reel/core/sort.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

#include "ops/indexing.h"

namespace reel {
namespace ops {

ResultSpecs Sort::infer(Inputs inputs) const {
  const TensorSpec& x = inputs[0].spec();
  Shape shape = x.shape;
  shape.back() = count;
  return {dense_spec(shape, x.dtype, x.device), dense_spec(shape, DType::i64, x.device)};
}

void Sort::vjp(Backward& pass) {
  const TensorSpec& x = pass.input_spec(0);
  pass.give(0, place(pass.gradient(0), x.shape.size() - 1, pass.result(1), x));
}

Extremes sort_along(const Sort& op, const Tensor& x, int dim) {
  if (x.dim() == 0) {
    const auto [values, indices] = sort_along(op, x.unsqueeze(0), 0);
    return {values.squeeze(), indices.squeeze()};
  }
  const auto swapped = [&](const Tensor& t) { return dim == -1 || dim == t.dim() - 1 ? t : t.transpose(dim, -1); };
  const Results sorted = apply(op, std::array{swapped(x).contiguous()});
  return {swapped(sorted[0]), swapped(sorted[1])};
}

ResultSpecs SearchSorted::infer(Inputs inputs) {
  return {dense_spec(inputs[1].shape(), DType::i64, inputs[1].device())};
}

}  // namespace ops

namespace {

std::int64_t length_of(const char* op, const Tensor& x, int dim) {
  const std::size_t position = wrap_dim(op, dim, x.shape());
  return x.dim() == 0 ? 1 : x.shape()[position];
}

std::int32_t bits_in(const Tensor& x) { return static_cast<std::int32_t>(8 * size_of(x.dtype())); }

}  // namespace

Extremes sort(const Tensor& x, int dim, const SortOptions& options) {
  return ops::sort_along({length_of("sort", x, dim), bits_in(x), options.descending}, x, dim);
}

Tensor argsort(const Tensor& x, int dim, const SortOptions& options) {
  return ops::sort_along({length_of("argsort", x, dim), bits_in(x), options.descending}, detach(x), dim).indices;
}

Extremes topk(const Tensor& x, std::int64_t k, int dim, const TopkOptions& options) {
  const std::int64_t length = length_of("topk", x, dim);
  if (k < 0 || k > length) fail("topk: k is {}, but dimension {} of {} allows 0 to {}", k, dim, x.shape(), length);
  return ops::sort_along({k, bits_in(x), options.largest, true}, x, dim);
}

Tensor searchsorted(const Tensor& sorted, const Tensor& values, const SearchOptions& options) {
  const Shape& shape = sorted.shape();
  if (sorted.dim() != 1 && (sorted.dim() == 0 || sorted.dim() != values.dim() ||
                            !std::equal(shape.begin(), shape.end() - 1, values.shape().begin()))) {
    fail("searchsorted: the sorted input {} must have one dimension, or match the values {} in all but the last", shape,
         values.shape());
  }
  const DType dtype = promote(sorted.dtype(), values.dtype());
  return call(ops::SearchSorted{options.right}, detach(sorted).to(dtype).contiguous(),
              detach(values).to(dtype).contiguous());
}

}  // namespace reel
