#include "ops/matmul.h"

#include <reel/core/autocast.h>
#include <reel/core/matmul.h>
#include <reel/core/pad.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

namespace reel {
namespace {

/// Whether each line along `inner` is contiguous, and the lines follow one another along `outer` without overlap.
bool has_lines(const TensorSpec& spec, std::size_t outer, std::size_t inner) {
  return numel(spec.shape) == 0 || ((spec.shape[inner] == 1 || spec.strides[inner] == 1) &&
                                    (spec.shape[outer] == 1 || spec.strides[outer] >= spec.shape[inner]));
}

/// A factor of a product: a row-major matrix, which may stand for its transpose.
struct Factor {
  Tensor matrix;
  bool transposed = false;

  /// Without a copy if `x` is row-major or column-major.
  static Factor of(const Tensor& x) {
    const std::size_t last = x.shape().size() - 1;
    if (has_lines(x.spec(), last - 1, last)) return {x};
    return has_lines(x.spec(), last, last - 1) ? Factor{x.transpose(-2, -1), true} : Factor{x.contiguous()};
  }
  [[nodiscard]] Factor t() const { return {matrix, !transposed}; }
  [[nodiscard]] Tensor tensor() const { return transposed ? matrix.transpose(-2, -1) : matrix; }
};

Tensor product(const Factor& a, const Factor& b, const Tensor& bias = {}) {
  const ops::Matmul op{a.transposed, b.transposed};
  return bias.defined() ? call(op, a.matrix, b.matrix, bias.contiguous()) : call(op, a.matrix, b.matrix);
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
Tensor rows_times_matrix(const Tensor& x, const Factor& matrix, const Tensor& bias = {}) {
  if (x.dim() == 2) return product(Factor::of(x), matrix, bias);
  const Shape leading = without_last(x.shape(), 1);
  const Tensor result = product(Factor::of(x.reshape({numel(leading), x.size(-1)})), matrix, bias);
  return result.reshape(with_last(leading, {result.size(1)}));
}

/// Whether the product is of rows by columns, one of each at a time. A reduction does those faster than BLAS.
bool is_dot_product(const Tensor& a, const Tensor& b) {
  const bool is_plain = a.dtype() == b.dtype() && is_floating(a.dtype()) && Autocast::current() == DType::f32;
  if (a.dim() == 1 && b.dim() == 1) return is_plain;
  return is_plain && a.dim() > 1 && a.dim() == b.dim() && a.size(-2) == 1 && b.size(-1) == 1 &&
         without_last(a.shape(), 2) == without_last(b.shape(), 2);
}

Tensor dot_products(const Tensor& a, const Tensor& b) {
  const SumOver over{.axes = -1, .keepdim = a.dim() > 1, .dtype = a.dtype()};
  return map_sum({"dot"}, [](X x, X y) { return x * y; }, over, a, a.dim() > 1 ? b.transpose(-2, -1) : b);
}

void require_ranks(const char* op, const Tensor& a, int a_rank, const Tensor& b, int b_rank) {
  if (a.dim() == a_rank && b.dim() == b_rank) return;
  fail("{}: shapes {} and {} must have {} and {} dimensions", op, a.shape(), b.shape(), a_rank, b_rank);
}

void require_depth(const char* op, const Tensor& a, const Tensor& b) {
  const std::int64_t depth = b.size(b.dim() == 1 ? 0 : -2);
  if (a.size(-1) != depth)
    fail("{}: {} has {} columns, but {} has {} rows", op, a.shape(), a.size(-1), b.shape(), depth);
}

Tensor product_of_ranks(const char* op, const Tensor& a, int a_rank, const Tensor& b, int b_rank) {
  require_ranks(op, a, a_rank, b, b_rank);
  require_depth(op, a, b);
  return matmul(a, b);
}

}  // namespace

namespace ops {

MatrixLayout::MatrixLayout(const TensorSpec& spec)
    : batch(spec.shape.size() == 3 ? spec.shape[0] : 1),
      rows(spec.shape[spec.shape.size() - 2]),
      columns(spec.shape.back()),
      row_stride(rows == 1 ? columns : spec.strides[spec.shape.size() - 2]),
      batch_stride(batch > 1 ? spec.strides[0] : 0) {}

ResultSpecs Matmul::infer(Inputs inputs) const {
  const TensorSpec& a = inputs[0].spec();
  for (const Tensor& other : inputs.subspan(1)) {
    if (other.dtype() == a.dtype) continue;
    fail("matmul: {} is {}, but {} is {}: convert one with .to(dtype), or use Autocast", a.shape, a.dtype,
         other.shape(), other.dtype());
  }
  if (a.dtype == DType::boolean) fail("matmul: it is not defined for bool: convert with .to(dtype)");
  Shape shape = a.shape;
  const std::size_t last = shape.size() - 1;
  shape[last - 1] = a.shape[transpose_a ? last : last - 1];
  shape[last] = inputs[1].shape()[transpose_b ? last - 1 : last];
  return {dense_spec(shape, a.dtype, a.device)};
}

// The gradient of a transposed operand is computed transposed, so a weight's needs no copy to match the weight.
void Matmul::vjp(Backward& pass) const {
  const Factor gradient = Factor::of(pass.gradient(0));
  if (pass.needs(0)) {
    const Factor b{pass.input(1), transpose_b};
    pass.give(0, transpose_a ? product(b, gradient.t()) : product(gradient, b.t()));
  }
  if (pass.needs(1)) {
    const Factor a{pass.input(0), transpose_a};
    pass.give(1, transpose_b ? product(gradient.t(), a) : product(a.t(), gradient));
  }
  if (pass.input_count() > 2 && pass.needs(2)) pass.give(2, pass.gradient(0));
}

// For what BLAS has no call for: 16-bit types on the CPU, integers, an empty inner dimension, and some biases.
Results Matmul::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor a = Factor{inputs[0], transpose_a}.tensor();
  const Tensor b = Factor{inputs[1], transpose_b}.tensor();
  const std::int64_t depth = a.size(-1);
  Tensor result;
  if (is_half(a.dtype())) {
    result = matmul(a.to(DType::f32), b.to(DType::f32));
  } else if (inputs.size() > 2) {
    result = matmul(a, b);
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

Results PaddedMatmul::decompose(Inputs inputs, Inputs /*targets*/) const {
  std::vector<Tensor> padded;
  for (const Tensor& x : inputs) {
    Dims amounts;
    for (int dim = x.dim() - 1; dim >= std::max(x.dim() - 2, 0); --dim) {
      amounts.push_back(0);
      amounts.push_back(round_up(x.size(dim), unit) - x.size(dim));
    }
    const bool is_ready = std::ranges::max(amounts) == 0 && x.is_contiguous() && x.impl()->offset == 0;
    padded.push_back(is_ready ? x : pad(x, amounts).contiguous());
  }
  const Shape shape = infer(inputs)[0].shape;
  return {apply(product, padded)[0].narrow(-2, 0, shape[shape.size() - 2]).narrow(-1, 0, shape.back())};
}

}  // namespace ops

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.dim() == 0 || b.dim() == 0)
    fail("matmul: shapes {} and {} need at least one dimension each", a.shape(), b.shape());
  require_depth("matmul", a, b);
  if (is_dot_product(a, b)) return dot_products(a, b);
  if (b.dim() == 1) return rows_times_matrix(a, Factor::of(b.unsqueeze(1))).squeeze(-1);
  if (b.dim() == 2) return rows_times_matrix(a, Factor::of(b));
  if (a.dim() == 1) return matmul(a.unsqueeze(0), b).squeeze(-2);

  const std::optional<Shape> batch = broadcast_shapes(without_last(a.shape(), 2), without_last(b.shape(), 2));
  if (!batch) fail("matmul: the leading dimensions of {} and {} do not broadcast together", a.shape(), b.shape());
  const auto flat = [&](const Tensor& x) {
    return x.expand(with_last(*batch, {x.size(-2), x.size(-1)})).reshape({numel(*batch), x.size(-2), x.size(-1)});
  };
  return product(Factor::of(flat(a)), Factor::of(flat(b))).reshape(with_last(*batch, {a.size(-2), b.size(-1)}));
}

Tensor mm(const Tensor& a, const Tensor& b) { return product_of_ranks("mm", a, 2, b, 2); }
Tensor mv(const Tensor& matrix, const Tensor& vector) { return product_of_ranks("mv", matrix, 2, vector, 1); }
Tensor dot(const Tensor& a, const Tensor& b) { return product_of_ranks("dot", a, 1, b, 1); }

Tensor bmm(const Tensor& a, const Tensor& b) {
  if (a.dim() == 3 && b.dim() == 3 && a.size(0) != b.size(0)) {
    fail("bmm: {} and {} differ in their batch size: matmul broadcasts", a.shape(), b.shape());
  }
  return product_of_ranks("bmm", a, 3, b, 3);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  require_ranks("outer", a, 1, b, 1);
  return a.unsqueeze(1) * b;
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
  return rows_times_matrix(x, Factor::of(weight).t(), bias);
}

}  // namespace reel
