#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map_sum.h>

#include "ops/map.h"
#include "ops/reduce.h"

namespace reel {
namespace {

using ops::checked_dims;
using ops::Reducer;
using ops::summed_type;

Tensor reduce(Reducer reducer, const Tensor& x, const Axes& axes, bool keepdim, DType dtype) {
  ops::Reduce op{reducer, 0, keepdim, dtype};
  op.dims = checked_dims(op.name(), x, axes);
  return call(op, x);
}

Tensor accumulate(Reducer reducer, const Tensor& x, const Axes& axes, const SumOptions& options) {
  const DType dtype = options.dtype.value_or(summed_type(x.dtype()));
  // Fractions are dropped term by term, as converting first would.
  return reduce(reducer, is_floating(x.dtype()) && !is_floating(dtype) ? x.to(dtype) : x, axes, options.keepdim, dtype);
}

/// The variance as `dtype`, and the mean in the widened type.
Results moments(const char* op, const Tensor& x, const Axes& axes, const VarianceOptions& options, DType dtype) {
  require_floating(op, "the input", x);
  if (!is_floating(dtype)) fail("{}: dtype is {}, but a floating type is needed", op, dtype);
  const ops::Reduce variance{Reducer::variance, checked_dims(op, x, axes), options.keepdim, dtype, {},
                             options.correction};
  return apply(variance, {&x, 1});
}

Results deviation_and_mean(const char* op, const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  const DType dtype = options.dtype.value_or(x.dtype());
  Results results = moments(op, x, axes, options, widened(dtype));
  // At zero the root's slope is infinite and the variance's is zero, so there is no gradient.
  const auto gradient = [](X a, X /*y*/, X dy) { return where(a == 0, 0, 0.5 * dy * rsqrt(where(a == 0, 1, a))); };
  results[0] =
      map_to(dtype, {.name = "root_of_squares", .gradient = gradient}, [](X a) { return sqrt(a); }, results[0]);
  return results;
}

Extremes extremes(const char* op, Reducer reducer, const Tensor& x, int dim, bool keepdim) {
  checked_dims(op, x, dim);
  const Tensor indices = reduce(reducer, x, dim, true, DType::i64);
  if (x.dim() == 0) return {x.clone(), indices};
  const Tensor values = gather(x, dim, indices);
  return keepdim ? Extremes{values, indices} : Extremes{values.squeeze(dim), indices.squeeze(dim)};
}

Tensor reduce_nonzero(const char* op, Reducer reducer, const Tensor& x, const SumOver& over) {
  checked_dims(op, x, over.axes);
  if (x.dtype() == DType::boolean) return reduce(reducer, x, over.axes, over.keepdim, over.dtype.value());
  const auto& nonzero = expr::formula({"is_nonzero", expr::Typing::predicate}, [](X a) { return a != 0; });
  return ops::map_reduce(reducer, nonzero, {&x, 1}, over)[0];
}

}  // namespace

Tensor sum(const Tensor& x, const Axes& axes, const SumOptions& options) {
  return accumulate(Reducer::sum, x, axes, options);
}

Tensor prod(const Tensor& x, const Axes& axes, const SumOptions& options) {
  return accumulate(Reducer::product, x, axes, options);
}

Tensor mean(const Tensor& x, const Axes& axes, const SumOptions& options) {
  const DType dtype = options.dtype.value_or(x.dtype());
  if (!is_floating(dtype)) {
    fail("mean: the result for {} would be {}, but a floating type is needed: convert the input, or pass .dtype",
         x.shape(), dtype);
  }
  return reduce(Reducer::mean, x, axes, options.keepdim, dtype);
}

Tensor var(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  return moments("var", x, axes, options, options.dtype.value_or(x.dtype()))[0];
}

VarMean var_mean(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  const Results results = moments("var_mean", x, axes, options, options.dtype.value_or(x.dtype()));
  return {results[0], results[1].to(results[0].dtype())};
}

Tensor stddev(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  return deviation_and_mean("stddev", x, axes, options)[0];
}

StddevMean stddev_mean(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  const Results results = deviation_and_mean("stddev_mean", x, axes, options);
  return {results[0], results[1].to(results[0].dtype())};
}

Tensor amax(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce(Reducer::max, x, axes, options.keepdim, x.dtype());
}

Tensor amin(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce(Reducer::min, x, axes, options.keepdim, x.dtype());
}

Tensor argmax(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce(Reducer::argmax, x, axes, options.keepdim, DType::i64);
}

Tensor argmin(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce(Reducer::argmin, x, axes, options.keepdim, DType::i64);
}

Extremes max(const Tensor& x, int dim, const ReduceOptions& options) {
  return extremes("max", Reducer::argmax, x, dim, options.keepdim);
}

Extremes min(const Tensor& x, int dim, const ReduceOptions& options) {
  return extremes("min", Reducer::argmin, x, dim, options.keepdim);
}

Tensor logsumexp(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  checked_dims("logsumexp", x, axes);
  if (!is_floating(x.dtype())) return logsumexp(x.to(DType::f32), axes, options);
  if (x.numel() == 0) return log(sum(x, axes, {.keepdim = options.keepdim}));
  const Tensor top = amax(detach(x), axes, {.keepdim = true});
  const auto term = [](X a, X largest) { return exp(a - where(isfinite(largest), largest, 0)); };
  const Tensor total = map_sum({"logsumexp"}, term, {axes, options.keepdim}, x, top);
  const auto finish = [](X a, X largest) { return log(a) + where(isfinite(largest), largest, 0); };
  return map_to(summed_type(x.dtype()), {"shifted_log"}, finish, total, top.reshape(total.shape()));
}

Tensor any(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce_nonzero("any", Reducer::sum, x, {axes, options.keepdim, DType::boolean});
}

Tensor all(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce_nonzero("all", Reducer::product, x, {axes, options.keepdim, DType::boolean});
}

Tensor count_nonzero(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce_nonzero("count_nonzero", Reducer::sum, x, {axes, options.keepdim, DType::i64});
}

Tensor sum_to_size(const Tensor& x, const Shape& shape, std::optional<DType> dtype) {
  if (x.shape() == shape) return x.to(dtype.value_or(x.dtype()));
  if (broadcast_shapes(shape, x.shape()) != x.shape()) {
    fail("sum_to_size: shape {} does not broadcast to the input's {}", shape, x.shape());
  }
  const SumOver over = ops::undoing_broadcast(shape, x.shape(), dtype);
  return sum(x, over.axes, {over.keepdim, over.dtype}).reshape(shape);
}

}  // namespace reel
