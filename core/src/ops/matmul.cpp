#include "ops/matmul.h"

#include <reel/core/matmul.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

namespace reel {
namespace {

Tensor readable(const Tensor& x) { return ops::MatrixLayout::try_of(x.spec()) ? x : x.contiguous(); }
Tensor product(const Tensor& a, const Tensor& b) { return call(ops::Matmul{}, readable(a), readable(b)); }
Tensor transposed(const Tensor& x) { return x.transpose(-2, -1); }

/// The product, stored as `operand` is, so that a weight's gradient needs no copy to match the weight.
Tensor product_like(const TensorSpec& operand, const Tensor& a, const Tensor& b) {
  if (!ops::MatrixLayout::of(operand).column_major) return product(a, b);
  return transposed(product(transposed(b), transposed(a)));
}

Shape without_last(Shape shape, std::size_t count) {
  for (; count > 0; --count) shape.erase(shape.size() - 1);
  return shape;
}

Shape with_last(Shape shape, std::initializer_list<std::int64_t> sizes) {
  for (const std::int64_t size : sizes) shape.push_back(size);
  return shape;
}

/// x [..., K] times one matrix is a single product, with the leading dimensions as its rows.
Tensor rows_times_matrix(const Tensor& x, const Tensor& matrix, const Tensor& bias) {
  const Shape leading = without_last(x.shape(), 1);
  const Tensor rows = readable(x.reshape({numel(leading), x.size(-1)}));
  const Tensor result = bias.defined() ? call(ops::Matmul{}, rows, readable(matrix), bias.contiguous())
                                       : call(ops::Matmul{}, rows, readable(matrix));
  return result.reshape(with_last(leading, {matrix.size(1)}));
}

}  // namespace

namespace ops {

std::optional<MatrixLayout> MatrixLayout::try_of(const TensorSpec& spec) {
  const std::size_t rank = spec.shape.size();
  const std::int64_t rows = spec.shape[rank - 2];
  const std::int64_t columns = spec.shape[rank - 1];
  const std::int64_t row_step = spec.strides[rank - 2];
  const std::int64_t column_step = spec.strides[rank - 1];
  const std::int64_t batch = rank == 3 ? spec.shape[0] : 1;
  const std::int64_t batch_stride = batch > 1 ? spec.strides[0] : 0;
  if (rows * columns == 0 || ((columns == 1 || column_step == 1) && (rows == 1 || row_step >= columns))) {
    return MatrixLayout{batch, rows, columns, false, rows == 1 ? columns : row_step, batch_stride};
  }
  if ((rows == 1 || row_step == 1) && (columns == 1 || column_step >= rows)) {
    return MatrixLayout{batch, rows, columns, true, columns == 1 ? rows : column_step, batch_stride};
  }
  return std::nullopt;
}

MatrixLayout MatrixLayout::of(const TensorSpec& spec) {
  const std::optional<MatrixLayout> layout = try_of(spec);
  if (!layout) fail("matmul: shape {} with strides {} is not a matrix", spec.shape, spec.strides);
  return *layout;
}

ResultSpecs Matmul::infer(Inputs inputs) {
  const TensorSpec& a = inputs[0].spec();
  for (const Tensor& other : inputs.subspan(1)) {
    if (other.dtype() == a.dtype) continue;
    fail("matmul: {} is {}, but {} is {}: convert one with .to(dtype), or use Autocast", a.shape, a.dtype,
         other.shape(), other.dtype());
  }
  if (a.dtype == DType::boolean) fail("matmul: it is not defined for bool: convert with .to(dtype)");
  Shape shape = a.shape;
  shape.back() = inputs[1].shape().back();
  return {dense_spec(shape, a.dtype, a.device)};
}

Saved Matmul::saves(Positions needed) {
  Saved saved;
  saved.inputs.add(0, needed.has(1));
  saved.inputs.add(1, needed.has(0));
  return saved;
}

void Matmul::vjp(Backward& pass) {
  const Tensor gradient = readable(pass.gradient(0));
  if (pass.needs(0)) pass.give(0, product_like(pass.input_spec(0), gradient, transposed(pass.input(1))));
  if (pass.needs(1)) pass.give(1, product_like(pass.input_spec(1), transposed(pass.input(0)), gradient));
  if (pass.input_count() > 2 && pass.needs(2)) pass.give(2, gradient);
}

// For what BLAS has no call for: 16-bit types on the CPU, integers, an empty inner dimension, and some biases.
Results Matmul::decompose(Inputs inputs, Inputs /*targets*/) {
  const Tensor& a = inputs[0];
  const Tensor& b = inputs[1];
  const std::int64_t depth = a.size(-1);
  Tensor result;
  if (is_half(a.dtype())) {
    result = product(a.to(DType::f32), b.to(DType::f32));
  } else if (inputs.size() > 2) {
    result = product(a, b);
  } else {
    // A few terms at a time, so that memory stays near the size of the result.
    constexpr std::int64_t kMaxProducts = 1 << 22;
    result = new_tensor(infer(inputs)[0]).zero_();
    const std::int64_t chunk = std::max<std::int64_t>(kMaxProducts / result.numel(), 1);
    for (std::int64_t k = 0; k < depth; k += chunk) {
      const Tensor terms = a.slice(-1, k, k + chunk).unsqueeze(-1) * b.slice(-2, k, k + chunk).unsqueeze(-3);
      result.add_(sum(terms, -2));
    }
  }
  return {inputs.size() > 2 ? result + inputs[2] : result};
}

}  // namespace ops

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.dim() == 0 || b.dim() == 0)
    fail("matmul: shapes {} and {} need at least one dimension each", a.shape(), b.shape());
  const std::int64_t depth = b.size(b.dim() == 1 ? 0 : -2);
  if (a.size(-1) != depth) {
    fail("matmul: {} has {} columns, but {} has {} rows", a.shape(), a.size(-1), b.shape(), depth);
  }
  if (b.dim() == 1) return rows_times_matrix(a, b.unsqueeze(1), {}).squeeze(-1);
  if (b.dim() == 2) return rows_times_matrix(a, b, {});
  if (a.dim() == 1) return matmul(a.unsqueeze(0), b).squeeze(-2);

  const std::optional<Shape> batch = broadcast_shapes(without_last(a.shape(), 2), without_last(b.shape(), 2));
  if (!batch) fail("matmul: the leading dimensions of {} and {} do not broadcast together", a.shape(), b.shape());
  const auto flat = [&](const Tensor& x) {
    return x.expand(with_last(*batch, {x.size(-2), x.size(-1)})).reshape({numel(*batch), x.size(-2), x.size(-1)});
  };
  return product(flat(a), flat(b)).reshape(with_last(*batch, {a.size(-2), b.size(-1)}));
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (weight.dim() != 2) fail("linear: weight {} must have two dimensions", weight.shape());
  if (x.dim() == 0 || x.size(-1) != weight.size(1)) {
    fail("linear: input {} has {} features, but weight {} expects {}", x.shape(), x.dim() == 0 ? 0 : x.size(-1),
         weight.shape(), weight.size(1));
  }
  if (bias.defined() && bias.shape() != Shape{weight.size(0)}) {
    fail("linear: bias {} does not match the {} outputs of weight {}", bias.shape(), weight.size(0), weight.shape());
  }
  return rows_times_matrix(x, weight.t(), bias);
}

}  // namespace reel
