#include "ops/indexing.h"

#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

namespace reel {
namespace ops {
namespace {

struct GatherBackward {
  Gather forward;
  std::int64_t size;
  DimOrder order;
  std::int32_t unused = 0;

  static const char* name() { return "gather_backward"; }

  [[nodiscard]] ResultSpecs infer(Inputs inputs) const {
    Shape shape = inputs[1].shape();
    shape[forward.dim] = size;
    return {dense_spec(shape, inputs[0].dtype(), inputs[0].device(), order)};
  }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    TensorSpec spec = infer(inputs)[0];
    spec.dtype = widened(spec.dtype);
    const Tensor sums = new_tensor(spec).zero_();
    if (inputs[0].numel() > 0)
      apply(ScatterAdd{forward.dim}, std::array{inputs[0].to(spec.dtype), inputs[1]}, {&sums, 1});
    return {sums};
  }

  static Saved saves(Positions /*needed*/) { return {.inputs = {1}}; }
  void vjp(Backward& pass) const { pass.give(0, call(forward, pass.gradient(0), pass.input(1))); }
};

}  // namespace

ResultSpecs Gather::infer(Inputs inputs) const {
  return {dense_spec(inputs[1].shape(), inputs[0].dtype(), inputs[0].device(), order)};
}

void Gather::vjp(Backward& pass) const {
  const TensorSpec& x = pass.input_spec(0);
  pass.give(0, call(GatherBackward{*this, x.shape[dim], DimOrder::of(x)}, pass.gradient(0), pass.input(1)));
}

Tensor place(const Tensor& values, std::size_t dim, const Tensor& index, const TensorSpec& table) {
  const Gather forward{"gather: index {} is out of range for a dimension of size {}", static_cast<std::int32_t>(dim),
                       DimOrder::of(index.spec())};
  return call(GatherBackward{forward, table.shape[dim], DimOrder::of(table)}, values, index);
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
  walk = Walk::over(shape, strides, kValues);
}

}  // namespace ops

namespace {

void require_index_type(const char* op, const Tensor& index) {
  if (index.dtype() != DType::i64 && index.dtype() != DType::i32) {
    fail("{}: the index {} is {}, but i64 or i32 is needed", op, index.shape(), index.dtype());
  }
}

}  // namespace

Tensor gather_checked(const Tensor& x, int dim, const Tensor& index, const char* message) {
  require_index_type("gather", index);
  if (index.dim() != x.dim() || x.dim() == 0) {
    fail("gather: the input {} and the index {} need the same number of dimensions, at least one", x.shape(),
         index.shape());
  }
  const auto indexed = static_cast<int>(wrap_dim("gather", dim, x.shape()));
  Tensor source = x;
  for (int other = 0; other < x.dim(); ++other) {
    if (other == indexed) continue;
    if (index.size(other) > x.size(other)) {
      fail("gather: the index {} is larger than the input {} in dimension {}", index.shape(), x.shape(), other);
    }
    source = source.narrow(other, 0, index.size(other));
  }
  return call(ops::Gather{message, indexed, DimOrder::of(index.spec())}, source, index);
}

Tensor gather(const Tensor& x, int dim, const Tensor& index) {
  return gather_checked(x, dim, index, "gather: index {} is out of range for a dimension of size {}");
}

Tensor index_select(const Tensor& x, int dim, const Tensor& index) {
  require_index_type("index_select", index);
  if (index.dim() > 1) fail("index_select: the index {} must have one dimension", index.shape());
  if (x.dim() == 0) fail("index_select: the input has no dimensions");
  const std::size_t indexed = wrap_dim("index_select", dim, x.shape());
  Shape along = Shape::filled(x.shape().size(), 1);
  Shape shape = x.shape();
  along[indexed] = shape[indexed] = index.numel();
  const ops::Gather op{"index_select: index {} is out of range for a dimension of size {}",
                       static_cast<std::int32_t>(indexed), DimOrder::of(x.spec())};
  return call(op, x, index.reshape(along).expand(shape));
}

Tensor one_hot(const Tensor& labels, std::int64_t classes) {
  require_index_type("one_hot", labels);
  if (classes < 1) fail("one_hot: the number of classes is {}, but must be positive", classes);
  check_range(labels, classes, "one_hot: label {} is out of range for {} classes");
  return map_to(
      DType::i64, {"one_hot"}, [](X label, X each) { return label == each; }, labels.unsqueeze(-1),
      arange(classes, {.device = labels.device()}));
}

void check_range(const Tensor& values, std::int64_t limit, const char* message) {
  // The gather is run for its check alone.
  const Tensor table = empty({1}, {.dtype = DType::u8, .device = values.device()}).expand({limit});
  gather_checked(table, 0, values.flatten(), message);
}

}  // namespace reel
