#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "ops/map.h"
#include "ops/nonzero.h"
#include "ops/scatter.h"

// Indexing by lists of tensors and by masks.
namespace reel {
namespace {

using ops::Subscript;

/// One index into the dimensions of `shape` from `dim` on, taken as one, from an index for each.
Tensor merged_index(const Shape& shape, std::size_t dim, Inputs indices) {
  const auto wrap = [](X i, X n) { return where(i < 0 && i >= -n, i + n, i); };
  const auto join = [](X outer, X inner, X n) { return where(inner >= 0 && inner < n, outer * n + inner, -1); };
  Tensor merged;
  for (const Tensor& index : indices) {
    const std::int64_t size = shape[dim++];
    const Tensor wrapped = map_to(DType::i64, {"wrap_index"}, wrap, index, size);
    // Once merged, an index past the end would pass for one in the next row.
    if (indices.size() > 1) check_range(wrapped, size, Subscript::kOutOfRange);
    merged = merged.defined() ? map({"merge_indices"}, join, merged, wrapped, size) : wrapped;
  }
  return merged;
}

Tensor with_merged_dims(const Tensor& table, std::size_t dim, std::size_t count) {
  return table.flatten(static_cast<int>(dim), static_cast<int>(dim + count - 1));
}

/// Brings a list of indices to the operands of a `Subscript`.
class Subscripts {
 public:
  Subscripts(const char* op, const Tensor& x, const std::vector<Tensor>& entries) : op_(op), shape_(x.shape()) {
    std::size_t dim = 0;
    for (const Tensor& each : entries) {
      const std::size_t count = each.defined() && each.dtype() == DType::boolean ? each.shape().size() : 1;
      if (dim + count > shape_.size()) fail("{}: there are more indices than dimensions of {}", op, shape_);
      if (each.defined()) add(each, dim, count);
      dim += count;
    }
    if (indices_.empty()) fail("{}: at least one of the indices must be a tensor", op);
    for (Tensor& index : indices_) index = index.to(index_type_).expand(picks_).flatten().contiguous();

    // As in NumPy, the indices' dimensions take the place of the indexed ones if those are adjacent, and else go first.
    if (indexed_.back() - indexed_[0] + 1 == std::ssize(indexed_)) dim_ = indexed_[0];
    for (std::int64_t each = 0; each < std::ssize(shape_); ++each) {
      if (std::ranges::count(indexed_, each) == 0) order_.push_back(each);
    }
    for (std::size_t i = 0; i < indexed_.size(); ++i) order_.insert(dim_ + i, indexed_[i]);
    table_ = std::ranges::is_sorted(order_) ? x : x.permute(order_);
    for (std::size_t i = 0; i < widths_.size(); ++i) table_ = with_merged_dims(table_, dim_ + i, widths_[i]);
  }

  [[nodiscard]] Tensor selected() const {
    std::vector<Tensor> inputs = indices_;
    inputs.insert(inputs.begin(), table_);
    const DimOrder order = indices_.size() == 1 ? DimOrder::of(table_.spec()) : DimOrder::row_major();
    return apply(Subscript{static_cast<std::int32_t>(dim_), order}, inputs)[0].reshape(selected_shape());
  }

  /// The input with its indexed dimensions merged: a view if its strides allow.
  [[nodiscard]] Tensor merged_table() const { return with_merged_dims(table_, dim_, indices_.size()); }

  [[nodiscard]] ops::Scattering putting(const Tensor& merged_table, const Tensor& values) const {
    const Shape shape = selected_shape();
    if (broadcast_shapes(shape, values.shape()) != shape) {
      fail("{}: the values {} do not broadcast to the indexed part {} of {}", op_, values.shape(), shape, shape_);
    }
    const Tensor index = ops::spread_index(merged_index(table_.shape(), dim_, indices_), dim_, merged_table.shape());
    return {op_,          Subscript::kOutOfRange,
            merged_table, dim_,
            index,        values.dim() == 0 ? values : values.expand(shape).reshape(index.shape())};
  }

  /// A merged table, with the dimensions of the input.
  [[nodiscard]] Tensor restored(const Tensor& merged_table) const {
    Shape permuted;
    Dims inverse = order_;
    for (const std::int64_t dim : order_) {
      inverse[dim] = std::ssize(permuted);
      permuted.push_back(shape_[dim]);
    }
    return merged_table.reshape(permuted).permute(inverse);
  }

 private:
  void add(const Tensor& entry, std::size_t first, std::size_t count) {
    const bool is_mask = entry.dtype() == DType::boolean;
    if (!is_mask) ops::require_index_type(op_, entry);
    if (is_mask && (count == 0 || entry.shape() != Shape(std::span(shape_.begin() + first, count)))) {
      fail("{}: the mask {} does not match {} from dimension {} on", op_, entry.shape(), shape_, first);
    }
    const Tensor& index = indices_.emplace_back(is_mask ? ops::positions_where(entry) : entry);
    const std::optional<Shape> both = broadcast_shapes(picks_, index.shape());
    if (!both) fail("{}: the indices {} and {} do not broadcast together", op_, picks_, index.shape());
    picks_ = *both;
    index_type_ = promote(index_type_, index.dtype());
    widths_.push_back(static_cast<std::int64_t>(count));
    for (std::size_t dim = first; dim < first + count; ++dim) indexed_.push_back(static_cast<std::int64_t>(dim));
  }

  [[nodiscard]] Shape selected_shape() const {
    Shape shape = table_.shape();
    for (std::size_t i = 0; i < indices_.size(); ++i) shape.erase(dim_);
    for (std::size_t i = 0; i < picks_.size(); ++i) shape.insert(dim_ + i, picks_[i]);
    return shape;
  }

  const char* op_;
  Shape shape_;
  std::vector<Tensor> indices_;
  DType index_type_ = DType::i32;
  /// What the indices broadcast to.
  Shape picks_;
  /// How many dimensions each of them covers, and which those are.
  Dims widths_;
  Dims indexed_;
  /// The input, in `order_`, with a dimension for each index from `dim_` on.
  Tensor table_;
  Dims order_;
  std::size_t dim_ = 0;
};

/// The mask, shaped to broadcast to `x`, if the assignment is a `masked_fill`, which needs no wait for the device.
Tensor mask_to_fill(const Tensor& x, const std::vector<Tensor>& indices, const Tensor& values, bool accumulate) {
  if (accumulate || values.dim() != 0 || indices.size() != 1 || !indices[0].defined()) return {};
  if (indices[0].dtype() != DType::boolean || indices[0].dim() > x.dim()) return {};
  Shape shape = indices[0].shape();
  if (!std::equal(shape.begin(), shape.end(), x.shape().begin())) return {};
  while (shape.size() < x.shape().size()) shape.push_back(1);
  return indices[0].reshape(shape);
}

}  // namespace

ResultSpecs Subscript::infer(Inputs inputs) const {
  Shape shape = inputs[0].shape();
  for (std::size_t k = 2; k < inputs.size(); ++k) shape.erase(dim);
  shape[dim] = inputs[1].numel();
  return {dense_spec(shape, inputs[0].dtype(), inputs[0].device(), order)};
}

Results Subscript::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Inputs indices = inputs.subspan(1);
  return {select_slices(with_merged_dims(inputs[0], dim, indices.size()), dim,
                        merged_index(inputs[0].shape(), dim, indices), kOutOfRange)};
}

void Subscript::vjp(Backward& pass) const {
  std::vector<Tensor> indices;
  for (std::size_t i = 1; i < pass.input_count(); ++i) indices.push_back(pass.input(i));
  const Shape& shape = pass.input_spec(0).shape;
  const Tensor& gradient = pass.gradient(0);
  const std::int64_t places = numel(Shape(std::span(shape.begin() + dim, indices.size())));
  const Tensor index = spread_index(merged_index(shape, dim, indices), dim, gradient.shape());
  pass.give(0, scatter_sum({kOutOfRange, dim, order}, gradient, index, places).reshape(shape));
}

Tensor index(const Tensor& x, const std::vector<Tensor>& indices) { return Subscripts("index", x, indices).selected(); }

Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Operand& values,
                 const IndexPutOptions& options) {
  if (const Tensor mask = mask_to_fill(x, indices, values.tensor(), options.accumulate); mask.defined()) {
    return masked_fill(x, mask, values);
  }
  const Subscripts subscripts("index_put", x, indices);
  const ops::Scattering put = subscripts.putting(subscripts.merged_table(), values.tensor());
  return subscripts.restored(options.accumulate ? put.combined(element::Combiner::add) : put.assigned());
}

const Tensor& index_put_(const Tensor& x, const std::vector<Tensor>& indices, const Operand& values,
                         const IndexPutOptions& options) {
  const Tensor& source = values.tensor();
  if (is_broadcast(x.spec())) {
    fail("index_put_: the target {} is expanded, so its elements share memory: clone it first", x.shape());
  }
  if (source.defined() && OpObserver::any_tracks(std::array{x, source})) {
    fail("index_put_: an open tape tracks this in-place write, and its gradient would be lost: use y = index_put(...)");
  }
  if (const Tensor mask = mask_to_fill(x, indices, source, options.accumulate); mask.defined()) {
    return x.copy_(masked_fill(x, mask, values));
  }
  const auto shares_storage = [&](const Tensor& other) { return other.impl()->storage == x.impl()->storage; };
  const Subscripts subscripts("index_put_", x, indices);
  const Tensor table = subscripts.merged_table();
  const ops::Scattering put = subscripts.putting(table, shares_storage(source) ? source.clone() : source);
  if (options.accumulate) {
    put.add_in_place();
  } else {
    put.assign_in_place();
  }
  return shares_storage(table) ? x : x.copy_(subscripts.restored(table));
}

}  // namespace reel
