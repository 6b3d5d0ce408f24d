#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>

#include "ops/map.h"
#include "ops/reduce.h"

namespace reel::ops {
namespace {

using expr::Expr;

/// A sum over the same dimensions as `op`, with those kept.
SumOver like(const Reduce& op, const Tensor& x) {
  SumOver over{.keepdim = true, .dtype = widened(x.dtype())};
  for (int dim = 0; dim < x.dim(); ++dim) {
    if (op.reduces(dim)) over.axes.dims.push_back(dim);
  }
  return over;
}

Tensor gradient_of_result(const Reduce& op, const Backward& pass, std::size_t result, const Shape& shape) {
  const Tensor& gradient = pass.gradient(result);
  return gradient.defined() ? gradient.reshape(op.kept_shape(shape)) : gradient;
}

void pull_back_terms(const Reduce& op, Backward& pass) {
  Shape shape;
  for (std::size_t i = 0; i < pass.input_count(); ++i) {
    if (!op.numbers.has(i)) shape = broadcast_shapes(shape, pass.input_spec(i).shape).value();
  }
  Results gradients;
  for (std::size_t result = 0; result < op.formula->result_lines().size(); ++result) {
    const Tensor gradient = gradient_of_result(op, pass, result, shape);
    gradients.push_back(gradient.defined() ? gradient.expand(shape) : Operand(0).tensor());
  }
  for (std::size_t i = 0; i < pass.input_count(); ++i) {
    if (pass.needs(i)) give_derivative(pass, i, op.formula->term_derivative(i), gradients, shape);
  }
}

Tensor variance_gradient(const Reduce& op, const Backward& pass) {
  const Tensor& x = pass.input(0);
  const auto given = [&](std::size_t result) {
    const Tensor gradient = gradient_of_result(op, pass, result, x.shape());
    return gradient.defined() ? Operand(gradient) : Operand(0);
  };
  const double slope = pass.gradient(0).defined() ? 2 / static_cast<double>(op.divisor(x.shape())) : 0;
  const auto math = [](X value, X mean, X dvar, X dmean, X per_distance, X per_element) {
    return (value - mean) * (dvar * per_distance) + dmean * per_element;
  };
  return map_to(x.dtype(), {"var_backward"}, math, x, pass.result(1).reshape(op.kept_shape(x.shape())), given(0),
                given(1), slope, 1 / static_cast<double>(op.count(x.shape())));
}

/// Zero at the origin, where the norm has a corner.
Tensor norm_gradient(const Tensor& x, const Tensor& norm, const Tensor& gradient) {
  const auto math = [](X a, X length, X dy) { return where(length == 0, 0, dy * (a / where(length == 0, 1, length))); };
  return map_to(x.dtype(), {"norm_backward"}, math, x, norm, gradient);
}

/// For each element, the product of the others along `dim`. It only multiplies, so every derivative of it is right.
Tensor product_of_others(const Tensor& x, int dim) {
  const std::int64_t size = x.size(dim);
  if (size <= 1) return ones_like(x);
  if (size % 2 != 0) return product_of_others(cat({x, ones_like(x.narrow(dim, 0, 1))}, dim), dim).narrow(dim, 0, size);
  const Tensor first = x.narrow(dim, 0, size / 2);
  const Tensor second = x.narrow(dim, size / 2, size / 2);
  const Tensor other_pairs = product_of_others(first * second, dim);
  return cat({other_pairs * second, other_pairs * first}, dim);
}

Tensor product_gradient(const Reduce& op, const Tensor& x, const Tensor& gradient) {
  const SumOver over = like(op, x);
  if (OpObserver::any_tracks({&x, 1})) {
    Tensor result = gradient.expand(x.shape());
    Tensor factors = x.to(widened(x.dtype()));
    for (const std::int64_t axis : over.axes.dims) {
      const auto dim = static_cast<int>(axis);
      result = result * product_of_others(factors, dim);
      factors = prod(factors, dim, {.keepdim = true});
    }
    return result;
  }
  // Dividing is faster, and gives the same values once the zeros are set aside.
  const auto& without_zeros = expr::formula({"prod_of_nonzero"}, [](X a) { return where(a == 0, 1, a); });
  const Tensor product = map_reduce(Reducer::product, without_zeros, {&x, 1}, over)[0];
  const Tensor zeros = map_sum({"count_zeros"}, [](X a) { return a == 0; }, over, x);
  const auto math = [](X a, X nonzero, X count, X dy) {
    const Expr is_zero = a == 0;
    return dy * where(count == is_zero, nonzero / where(is_zero, 1, a), 0);
  };
  return map_to(x.dtype(), {"prod_backward"}, math, x, product, zeros, gradient);
}

Tensor extreme_gradient(const Reduce& op, const Tensor& x, const Tensor& extreme, const Tensor& gradient) {
  const Tensor ties =
      map_sum({"count_ties"}, [](X a, X best) { return a == best; }, like(op, x), detach(x), detach(extreme));
  const auto math = [](X a, X best, X share) { return share * (a == best); };
  return map_to(x.dtype(), {"extreme_backward"}, math, detach(x), detach(extreme),
                map_to(ties.dtype(), {"share_of_ties"}, [](X dy, X count) { return dy / count; }, gradient, ties));
}

}  // namespace

Saved Reduce::saves(Positions needed) const {
  if (formula == nullptr) {
    if (reducer <= Reducer::mean) return {};
    if (reducer == Reducer::product) return {.inputs = {0}};
    return {{0}, {reducer == Reducer::variance ? 1U : 0U}};
  }
  Saved saved;
  for (std::size_t i = 0; i < formula->arity(); ++i) {
    if (!needed.has(i)) continue;
    for (const std::size_t variable : formula->term_derivative(i).variables) saved.inputs.add(variable);
  }
  return saved;
}

void Reduce::vjp(Backward& pass) const {
  if (formula != nullptr) {
    pull_back_terms(*this, pass);
    return;
  }
  const TensorSpec& x = pass.input_spec(0);
  const Tensor gradient = gradient_of_result(*this, pass, 0, x.shape);
  switch (reducer) {
    case Reducer::sum: pass.give(0, gradient.to(x.dtype).expand(x.shape)); break;
    case Reducer::mean: {
      const auto math = [](X dy, X count) { return dy / count; };
      pass.give(0, map_to(x.dtype, {"mean_backward"}, math, gradient, count(x.shape)).expand(x.shape));
      break;
    }
    case Reducer::product: pass.give(0, product_gradient(*this, pass.input(0), gradient)); break;
    case Reducer::variance: pass.give(0, variance_gradient(*this, pass)); break;
    case Reducer::norm:
      pass.give(0, norm_gradient(pass.input(0), pass.result(0).reshape(gradient.shape()), gradient));
      break;
    default: pass.give(0, extreme_gradient(*this, pass.input(0), pass.result(0).reshape(gradient.shape()), gradient));
  }
}

}  // namespace reel::ops
