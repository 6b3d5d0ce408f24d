#include "ops/scatter.h"

#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/scatter.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <limits>

#include "ops/map.h"
#include "ops/pad.h"

namespace reel {
namespace ops {
namespace {

using element::Combiner;

/// The type that GPUs have atomic operations for.
DType combined_type(DType dtype) {
  if (size_of(dtype) >= 4) return dtype;
  return is_floating(dtype) ? DType::f32 : DType::i32;
}

/// `values`, which may be a single one or a number, in the shape of `index`.
Tensor spread_values(const Tensor& values, const Tensor& index, DType dtype) {
  return (is_number(values) ? empty({}, {dtype, index.device()}).copy_(values) : values).expand(index.shape());
}

/// Each element's position along `dim` of `index`.
Tensor positions_along(const Tensor& index, std::size_t dim) {
  const std::int64_t count = index.shape()[dim];
  const DType dtype = count <= std::numeric_limits<std::int32_t>::max() ? DType::i32 : DType::i64;
  return spread_index(arange(count, {dtype, index.device()}), dim, index.shape());
}

/// `x`, padded to the sizes of `table` in the dimensions besides `dim` that `index` does not fill.
Tensor padded_to(Tensor x, const Shape& table, std::size_t dim, const Shape& index, Scalar fill) {
  for (std::size_t each = 0; each < table.size(); ++each) {
    if (each != dim && index[each] != table[each]) x = pad(x, {.dim = each, .size = table[each]}, fill);
  }
  return x;
}

/// (x, index, values) to x with the values combined into it. It assigns only a single value.
struct ScatterReduce {
  Scatter scatter;

  static const char* name() { return "scatter_reduce"; }
  static ResultSpecs infer(Inputs inputs) { return {dense_like(inputs[0].spec())}; }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const DType dtype = inputs[0].dtype();
    const Tensor result = copy(inputs[0], scatter.combiner == Combiner::assign ? dtype : combined_type(dtype),
                               DimOrder::of(inputs[0].spec()));
    scatter.into(result, spread_values(inputs[2], inputs[1], dtype), inputs[1]);
    return {result};
  }

  [[nodiscard]] Saved saves(Positions /*needed*/) const {
    return scatter.combiner <= Combiner::add ? Saved{.inputs = {1}} : Saved{.inputs = {0, 1, 2}, .results = {0}};
  }

  void vjp(Backward& pass) const {
    const Tensor& index = pass.input(1);
    if (scatter.combiner == Combiner::assign) {
      const Tensor kept = call(*this, pass.gradient(0), index, number(0));
      if (pass.needs(0)) pass.give(0, kept);
      if (pass.needs(2)) pass.give(2, pass.gradient(0) - kept);
      return;
    }
    if (scatter.combiner == Combiner::add) {
      if (pass.needs(0)) pass.give(0, pass.gradient(0));
      if (pass.needs(2)) pass.give(2, gather(pass.gradient(0), scatter.dim, index));
      return;
    }
    const Tensor extreme = detach(pass.result(0));
    const DType wide = widened(extreme.dtype());
    const auto is_equal = [](X a, X b) { return a == b; };
    const Tensor stayed = map_to(wide, {"is_extreme"}, is_equal, detach(pass.input(0)), extreme);
    const Tensor values = detach(spread_values(pass.input(2), index, extreme.dtype()));
    const Tensor came = map_to(wide, {"is_extreme"}, is_equal, values, gather(extreme, scatter.dim, index));
    const Tensor share = pass.gradient(0) / scatter_add(stayed, scatter.dim, index, came);
    if (pass.needs(0)) pass.give(0, share * stayed);
    if (pass.needs(2)) pass.give(2, gather(share, scatter.dim, index) * came);
  }
};

}  // namespace

ResultSpecs LastWriter::infer(Inputs inputs) const {
  Shape shape = inputs[0].shape();
  const bool is_short = std::exchange(shape[dim], size) <= std::numeric_limits<std::int32_t>::max();
  return {dense_spec(shape, is_short ? DType::i32 : DType::i64, inputs[0].device())};
}

Results LastWriter::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor last = new_tensor(infer(inputs)[0]).fill_(-1);
  Scatter{message, static_cast<std::int32_t>(dim), Combiner::maximum}.into(last, positions_along(inputs[0], dim),
                                                                           inputs[0]);
  return {last};
}

Scattering::Scattering(const char* op, const char* message, const Tensor& table, std::size_t dim, Tensor index,
                       const Tensor& values)
    : message_(message), table_(table), dim_(static_cast<std::int32_t>(dim)), index_(std::move(index)) {
  if (is_floating(values.dtype()) && !is_floating(table.dtype())) {
    fail("{}: the values are {}, which the {} input {} cannot hold", op, values.dtype(), table.dtype(), table.shape());
  }
  if (table.size(dim_) == 0 && index_.numel() > 0)
    fail("{}: dimension {} of {} is empty, so no index is in range", op, dim, table.shape());
  if (is_number(values)) require_in_range(op, value_of_number(values), table.dtype());
  values_ = is_number(values) ? values : values.to(table.dtype());
}

Tensor Scattering::compact_index() const {
  Tensor compact = index_;
  for (int dim = 0; dim < index_.dim(); ++dim) {
    const bool is_shared = index_.strides()[dim] == 0 && index_.size(dim) == table_.size(dim) && index_.size(dim) > 1;
    if (dim != dim_ && is_shared) compact = compact.narrow(dim, 0, 1);
  }
  return compact;
}

Tensor Scattering::winners() const { return call(LastWriter{message_, table_.size(dim_), dim_}, compact_index()); }

// Racing writes would be no faster than choosing the winners first, and could leave a slice that mixes two sources.
Tensor Scattering::assigned() const {
  if (values_.dim() == 0) return combined(Combiner::assign);
  const auto padded = [&](const Tensor& x, Scalar fill) {
    return padded_to(x, table_.shape(), dim_, index_.shape(), fill);
  };
  const DimOrder order = DimOrder::of(table_.spec());
  return call(Gather{message_, dim_, order}, padded(values_, 0), padded(winners(), -1).expand(table_.shape()),
              in_order(table_, order));
}

Tensor Scattering::combined(Combiner combiner) const {
  return call(ScatterReduce{{message_, dim_, combiner}}, table_, index_, values_);
}

void Scattering::assign_in_place() const {
  const Tensor compact = compact_index();
  const Tensor chosen = where(gather(winners(), dim_, compact) == positions_along(compact, dim_), compact, -1);
  Scatter{nullptr, dim_, Combiner::assign}.into(table_, spread_values(values_, index_, table_.dtype()),
                                                chosen.expand(index_.shape()));
}

void Scattering::add_in_place() const {
  if (combined_type(table_.dtype()) == table_.dtype()) {
    Scatter{message_, dim_, Combiner::add}.into(table_, spread_values(values_, index_, table_.dtype()), index_);
  } else {
    table_.copy_(combined(Combiner::add));
  }
}

}  // namespace ops

namespace {

using element::Combiner;
using ops::Scattering;

Scattering by_elements(const char* op, const Tensor& x, int dim, const Tensor& index, const Tensor& source) {
  ops::require_index_type(op, index);
  const bool is_single = source.dim() == 0;
  if (x.dim() == 0 || index.dim() != x.dim() || (!is_single && source.dim() != x.dim())) {
    fail("{}: the input {}, the index {} and the source {} need the same number of dimensions, at least one", op,
         x.shape(), index.shape(), source.shape());
  }
  const std::size_t indexed = wrap_dim(op, dim, x.shape());
  for (std::size_t each = 0; each < x.shape().size(); ++each) {
    const std::int64_t size = index.shape()[each];
    if (each != indexed && size > x.shape()[each]) {
      fail("{}: the index {} is larger than the input {} in dimension {}", op, index.shape(), x.shape(), each);
    }
    if (!is_single && size > source.shape()[each]) {
      fail("{}: the index {} is larger than the source {} in dimension {}", op, index.shape(), source.shape(), each);
    }
  }
  return {op,    "scatter: index {} is out of range for a dimension of size {}", x, indexed,
          index, is_single ? source : ops::covered_by(source, index.shape(), -1)};
}

Scattering by_slices(const char* op, const char* message, const Tensor& x, int dim, const Tensor& index,
                     const Tensor& source) {
  ops::require_index_type(op, index);
  if (index.dim() > 1) fail("{}: the index {} must have one dimension", op, index.shape());
  if (x.dim() == 0) fail("{}: the input has no dimensions", op);
  const std::size_t indexed = wrap_dim(op, dim, x.shape());
  const Tensor spread = ops::spread_index(index, indexed, x.shape());
  if (!is_number(source) && source.shape() != spread.shape()) {
    fail("{}: the source is {}, but must be {} for input {} and index {}", op, source.shape(), spread.shape(),
         x.shape(), index.shape());
  }
  return {op, message, x, indexed, spread, source};
}

/// The value that changes no result of `reduction`.
Scalar neutral_value(ScatterReduction reduction, DType dtype) {
  if (reduction == ScatterReduction::sum || reduction == ScatterReduction::mean) return 0;
  const bool lowest = reduction == ScatterReduction::amax;
  if (is_floating(dtype)) return lowest ? -INFINITY : INFINITY;
  if (dtype == DType::boolean || dtype == DType::u8) return lowest ? 0 : 255;
  const std::int64_t highest = std::numeric_limits<std::int64_t>::max() >> (dtype == DType::i32 ? 32 : 0);
  return lowest ? -highest - 1 : highest;
}

}  // namespace

Tensor scatter(const Tensor& x, int dim, const Tensor& index, const Operand& source) {
  return by_elements("scatter", x, dim, index, source.tensor()).assigned();
}

Tensor scatter_add(const Tensor& x, int dim, const Tensor& index, const Operand& source) {
  return by_elements("scatter_add", x, dim, index, source.tensor()).combined(Combiner::add);
}

Tensor scatter_reduce(const Tensor& x, int dim, const Tensor& index, const Operand& source, ScatterReduction reduction,
                      const ScatterReduceOptions& options) {
  const auto into = [&](const Tensor& table, const Operand& values) {
    return by_elements("scatter_reduce", table, dim, index, values.tensor());
  };
  const Tensor start = options.include_self ? x : into(x, neutral_value(reduction, x.dtype())).assigned();
  if (reduction == ScatterReduction::amax) return into(start, source).combined(Combiner::maximum);
  if (reduction == ScatterReduction::amin) return into(start, source).combined(Combiner::minimum);
  if (reduction == ScatterReduction::sum) return into(start, source).combined(Combiner::add);

  require_floating("scatter_reduce", "the input of a mean", x);
  const Tensor sums = into(start.to(widened(x.dtype())), source).combined(Combiner::add);
  const Tensor counts = into(zeros_like(x, {.dtype = DType::i32}), 1).combined(Combiner::add);
  const auto mean = [](X total, X count, X own) { return total / maximum(count + own, 1); };
  return map_to(x.dtype(), {"scatter_mean"}, mean, sums, counts, options.include_self ? 1 : 0);
}

Tensor index_copy(const Tensor& x, int dim, const Tensor& index, const Tensor& source) {
  return by_slices("index_copy", "index_copy: index {} is out of range for a dimension of size {}", x, dim, index,
                   source)
      .assigned();
}

Tensor index_add(const Tensor& x, int dim, const Tensor& index, const Tensor& source) {
  return by_slices("index_add", "index_add: index {} is out of range for a dimension of size {}", x, dim, index, source)
      .combined(Combiner::add);
}

Tensor index_fill(const Tensor& x, int dim, const Tensor& index, Scalar value) {
  return by_slices("index_fill", "index_fill: index {} is out of range for a dimension of size {}", x, dim, index,
                   number(value))
      .assigned();
}

}  // namespace reel
