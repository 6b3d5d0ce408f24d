#include "ops/scan.h"

#include <reel/core/creation.h>
#include <reel/core/scan.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/map.h>

#include <cmath>

namespace reel {
namespace ops {
namespace {

using Kind = Scan::Kind;

/// `x`, dense. A few long lines give too little work side by side, so those are laid out one after another.
Tensor arranged(const Tensor& x, int dim) {
  constexpr std::int64_t kFewLines = 256;
  const std::int64_t length = x.shape()[dim];
  if (length < 16 * kFewLines || x.numel() / length >= kFewLines) return with_layout_of(x, x.spec());
  return x.transpose(dim, -1).contiguous().transpose(dim, -1);
}

/// In the place of each element, the one that a scan meets just before it, or `first`.
Tensor previous(const Tensor& x, int dim, bool reverse, Scalar first) {
  if (x.numel() == 0) return x;
  const Tensor edge = full({}, first, options_of(x)).expand(x.narrow(dim, 0, 1).shape());
  const Tensor rest = x.narrow(dim, reverse ? 1 : 0, x.size(dim) - 1);
  return reverse ? cat({rest, edge}, dim) : cat({edge, rest}, dim);
}

/// The gradient by the terms of a recurrence with these `factors`, which is a recurrence the other way.
Tensor carry_back(const Scan& forward, const Tensor& factors, const Tensor& gradient) {
  const Tensor terms = arranged(gradient, forward.dim);
  const Tensor next = previous(factors, forward.dim, !forward.reverse, 0).to(terms.dtype());
  return call(Scan{Kind::recurrence, forward.dim, !forward.reverse, true, widened(terms.dtype())},
              with_layout_of(next, terms.spec()), terms);
}

Tensor scan(Kind kind, const Tensor& x, int dim, const ScanOptions& options) {
  Scan op{kind, 0, options.reverse, options.dtype || !is_floating(x.dtype()), options.dtype.value_or(DType::i64)};
  op.dim = wrap_dim(op.name(), dim, x.shape());
  if (x.dim() == 0) return scan(kind, x.unsqueeze(0), 0, options).squeeze();
  const bool narrows = op.has_dtype && promote(x.dtype(), op.dtype) != op.dtype;
  return call(op, arranged(narrows ? x.to(op.dtype) : x, op.dim));
}

}  // namespace

const char* Scan::name() const {
  return kind == Kind::sum ? "cumsum" : (kind == Kind::product ? "cumprod" : "cumprod_backward");
}

ResultSpecs Scan::infer(Inputs inputs) const {
  TensorSpec spec = dense_like(inputs[0].spec());
  if (has_dtype) spec.dtype = dtype;
  return {spec};
}

Saved Scan::saves(Positions /*needed*/) const {
  return kind == Kind::sum ? Saved{} : Saved{.inputs = {0}, .results = {0}};
}

// A product is the recurrence that starts from 1 and has no terms. Nothing here divides, so zeros are no special case.
void Scan::vjp(Backward& pass) const {
  if (kind == Kind::sum) {
    pass.give(0, cumsum(pass.gradient(0), dim, {.dtype = pass.gradient(0).dtype(), .reverse = !reverse}));
    return;
  }
  const Tensor carried = carry_back(*this, pass.input(0), pass.gradient(0));
  if (pass.needs(0)) {
    const auto product = [](X before, X after) {
      return where(before == 0 && abs(after) == HUGE_VAL, 0, after) * before;
    };
    pass.give(0, map_to(pass.input_spec(0).dtype, {"cumprod_backward"}, product,
                        previous(pass.result(0), dim, reverse, kind == Kind::product ? 1 : 0), carried));
  }
  if (kind == Kind::recurrence && pass.needs(1)) pass.give(1, carried);
}

ScanExtents::ScanExtents(const TensorSpec& dense, std::size_t dim)
    : length(dense.shape[dim]), inner(length == 1 ? 1 : dense.strides[dim]) {
  outer = numel(dense.shape) / (length * inner);
}

}  // namespace ops

Tensor cumsum(const Tensor& x, int dim, const ScanOptions& options) {
  return ops::scan(ops::Scan::Kind::sum, x, dim, options);
}

Tensor cumprod(const Tensor& x, int dim, const ScanOptions& options) {
  return ops::scan(ops::Scan::Kind::product, x, dim, options);
}

}  // namespace reel
