#include "ops/indexing.h"

#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/untaped.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map_sum.h>

namespace reel {
namespace ops {

ResultSpecs GatherBackward::infer(Inputs inputs) const {
  Shape shape = inputs[1].shape();
  shape[forward.dim] = size;
  return {dense_spec(shape, inputs[0].dtype(), inputs[0].device(), order)};
}

Results GatherBackward::decompose(Inputs inputs, Inputs /*targets*/) const {
  TensorSpec spec = infer(inputs)[0];
  if (distinct == 0) spec.dtype = widened(spec.dtype);
  const Tensor sums = new_tensor(spec).zero_();
  // The gather has reported any bad index.
  Scatter{nullptr, forward.dim, distinct != 0 ? element::Combiner::assign : element::Combiner::add}.into(
      sums, inputs[0], inputs[1]);
  return {sums};
}

void GatherBackward::vjp(Backward& pass) const {
  const Tensor& index = pass.input(1);
  const Tensor& gradient = pass.gradient(0);
  if (distinct == 0) {
    pass.give(0, call(forward, gradient, index));
    return;
  }
  const TensorSpec spec = dense_spec(index.shape(), gradient.dtype(), gradient.device(), forward.order);
  pass.give(0, call(forward, gradient, index, new_tensor(spec).zero_()));
}

ResultSpecs Gather::infer(Inputs inputs) const {
  return {dense_spec(inputs[1].shape(), inputs[0].dtype(), inputs[0].device(), order)};
}

void Gather::vjp(Backward& pass) const {
  const bool has_fallback = pass.input_count() > 2;
  const Tensor& index = pass.input(1);
  if (pass.needs(0)) {
    const TensorSpec& x = pass.input_spec(0);
    pass.give(0, call(GatherBackward{*this, x.shape[dim], DimOrder::of(x), has_fallback}, pass.gradient(0), index));
  }
  if (has_fallback && pass.needs(2)) {
    const auto math = [](X gradient, X chosen) { return where(chosen < 0, gradient, 0); };
    pass.give(2, map({"scatter_backward"}, math, pass.gradient(0), index));
  }
}

void Scatter::into(const Tensor& target, const Tensor& values, const Tensor& index) const {
  if (index.numel() > 0) apply(*this, std::array{values, index}, std::array{covered_by(target, index.shape(), dim)});
}

void require_index_type(const char* op, const Tensor& index) {
  if (index.dtype() != DType::i64 && index.dtype() != DType::i32) {
    fail("{}: the index {} is {}, but i64 or i32 is needed", op, index.shape(), index.dtype());
  }
}

Tensor covered_by(const Tensor& x, const Shape& shape, int dim) {
  Tensor part = x;
  for (int other = 0; other < x.dim(); ++other) {
    if (other != dim) part = part.narrow(other, 0, shape[other]);
  }
  return part;
}

Tensor spread_index(const Tensor& index, std::size_t dim, Shape shape) {
  Shape along = Shape::filled(shape.size(), 1);
  along[dim] = shape[dim] = index.numel();
  return index.reshape(along).expand(shape);
}

Tensor select_slices(const Tensor& x, std::size_t dim, const Tensor& index, const char* message) {
  return call(Gather{message, static_cast<std::int32_t>(dim), DimOrder::of(x.spec())}, x,
              spread_index(index, dim, x.shape()));
}

Tensor scatter_sum(const Gather& gather, const Tensor& gradient, const Tensor& index, std::int64_t size) {
  return call(GatherBackward{gather, size, gather.order}, gradient, index);
}

Tensor place(const Tensor& values, std::size_t dim, const Tensor& index, const TensorSpec& table) {
  const Gather forward{"gather: index {} is out of range for a dimension of size {}", static_cast<std::int32_t>(dim),
                       DimOrder::of(index.spec())};
  return call(GatherBackward{forward, table.shape[dim], DimOrder::of(table), true}, values, index);
}

IndexWalk::IndexWalk(const Access& table, const Access& index, const Access& values, std::size_t dim, bool serial)
    : table_size(table.shape[dim]), table_stride(table.strides[dim]) {
  Shape shape = index.shape;
  std::array strides{table.strides, index.strides, values.strides};
  strides[kTable][dim] = 0;
  if (serial) {
    serial_count = std::exchange(shape[dim], 1);
    serial_index_stride = index.strides[dim];
    serial_values_stride = values.strides[dim];
  }
  // The loops follow the first operand that has an order in memory.
  walk = Walk::over(shape, strides,
                    !is_broadcast(values)  ? kValues
                    : !is_broadcast(index) ? std::optional(kIndex)
                                           : std::nullopt);
}

}  // namespace ops

using ops::require_index_type;

Tensor gather_checked(const Tensor& x, int dim, const Tensor& index, const char* message) {
  require_index_type("gather", index);
  if (index.dim() != x.dim() || x.dim() == 0) {
    fail("gather: the input {} and the index {} need the same number of dimensions, at least one", x.shape(),
         index.shape());
  }
  const auto indexed = static_cast<int>(wrap_dim("gather", dim, x.shape()));
  for (int other = 0; other < x.dim(); ++other) {
    if (other != indexed && index.size(other) > x.size(other)) {
      fail("gather: the index {} is larger than the input {} in dimension {}", index.shape(), x.shape(), other);
    }
  }
  return call(ops::Gather{message, indexed, DimOrder::of(index.spec())}, ops::covered_by(x, index.shape(), indexed),
              index);
}

Tensor gather(const Tensor& x, int dim, const Tensor& index) {
  return gather_checked(x, dim, index, "gather: index {} is out of range for a dimension of size {}");
}

Tensor index_select(const Tensor& x, int dim, const Tensor& index) {
  require_index_type("index_select", index);
  if (index.dim() > 1) fail("index_select: the index {} must have one dimension", index.shape());
  if (x.dim() == 0) fail("index_select: the input has no dimensions");
  return ops::select_slices(x, wrap_dim("index_select", dim, x.shape()), index,
                            "index_select: index {} is out of range for a dimension of size {}");
}

Tensor one_hot(const Tensor& labels, std::int64_t classes) {
  require_index_type("one_hot", labels);
  if (classes < 1) fail("one_hot: the number of classes is {}, but must be positive", classes);
  check_range(labels, classes, "one_hot: label {} is out of range for {} classes");
  return map_to(
      DType::i64, {"one_hot"}, [](X label, X each) { return label == each; }, labels.unsqueeze(-1),
      arange(classes, {.device = labels.device()}));
}

void check_none(const expr::Formula& is_invalid, const Tensor& x, const char* message) {
  const Untaped untaped;
  check_range(map_sum(is_invalid, {&x, 1}, {.dtype = DType::i64})[0], 1, message);
}

void check_range(const Tensor& values, std::int64_t limit, const char* message) {
  // The gather is run for its check alone.
  const Tensor table = empty({1}, {.dtype = DType::u8, .device = values.device()}).expand({limit});
  gather_checked(table, 0, values.flatten(), message);
}

}  // namespace reel
