#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/scan.h>
#include <reel/core/shape.h>
#include <reel/core/sort.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <limits>

#include "ops/map.h"
#include "ops/scatter.h"

// Indexing by lists of tensors and by masks. The indexed dimensions are merged into one, which leaves a plain gather
// or scatter of slices.
namespace reel {
namespace {

constexpr const char* kOutOfRange = "index: index {} is out of range for a dimension of size {}";

/// The row-major positions at which `mask` holds.
Tensor positions_where(const Tensor& mask) {
  const DType dtype = mask.numel() <= std::numeric_limits<std::int32_t>::max() ? DType::i32 : DType::i64;
  const Tensor counts = cumsum(mask.flatten(), 0, {.dtype = dtype});
  const std::int64_t total = mask.numel() == 0 ? 0 : counts[-1].item<std::int64_t>();
  return searchsorted(counts, arange(total, {dtype, mask.device()}), {.right = true});
}

class Subscripts {
 public:
  Subscripts(const char* op, const Tensor& x, const std::vector<Tensor>& indices) : op_(op), shape_(x.shape()) {
    std::size_t dim = 0;
    for (const Tensor& each : indices) {
      const std::size_t count = each.defined() && each.dtype() == DType::boolean ? each.shape().size() : 1;
      if (dim + count > shape_.size()) fail("{}: there are more indices than dimensions of {}", op, shape_);
      if (each.defined()) add(each, dim, count);
      dim += count;
    }
    if (!merged_.defined()) fail("{}: at least one of the indices must be a tensor", op);

    // As in NumPy, the indices' dimensions take the place of the indexed ones if those are adjacent, and else go first.
    if (indexed_.back() - indexed_[0] + 1 == std::ssize(indexed_)) dim_ = indexed_[0];
    for (std::int64_t each = 0; each < std::ssize(shape_); ++each) {
      if (std::ranges::count(indexed_, each) == 0) order_.push_back(each);
    }
    for (std::size_t i = 0; i < indexed_.size(); ++i) order_.insert(dim_ + i, indexed_[i]);
    table_ = x.permute(order_).flatten(static_cast<int>(dim_), static_cast<int>(dim_ + indexed_.size() - 1));
  }

  [[nodiscard]] Tensor selected() const {
    return ops::select_slices(table_, dim_, merged_, kOutOfRange).reshape(selected_shape());
  }

  [[nodiscard]] ops::Scattering putting(const Tensor& values) const {
    const Shape shape = selected_shape();
    if (broadcast_shapes(shape, values.shape()) != shape) {
      fail("{}: the values {} do not broadcast to the indexed part {} of {}", op_, values.shape(), shape, shape_);
    }
    const Tensor index = ops::spread_index(merged_, dim_, table_.shape());
    return {op_,  kOutOfRange, table_,
            dim_, index,       values.dim() == 0 ? values : values.expand(shape).reshape(index.shape())};
  }

  /// `table`, which has the shape of `table()`, with the dimensions of the input.
  [[nodiscard]] Tensor restored(const Tensor& table) const {
    Shape permuted;
    Dims inverse = order_;
    for (const std::int64_t dim : order_) {
      inverse[dim] = std::ssize(permuted);
      permuted.push_back(shape_[dim]);
    }
    return table.reshape(permuted).permute(inverse);
  }

  /// The input with its indexed dimensions merged: a view if its strides allow.
  [[nodiscard]] const Tensor& table() const { return table_; }

 private:
  void add(const Tensor& entry, std::size_t first, std::size_t count) {
    Shape covered;
    for (std::size_t dim = first; dim < first + count; ++dim) {
      covered.push_back(shape_[dim]);
      indexed_.push_back(static_cast<std::int64_t>(dim));
    }
    const std::int64_t size = numel(covered);
    if (entry.dtype() == DType::boolean) {
      if (count == 0 || entry.shape() != covered) {
        fail("{}: the mask {} does not match {} from dimension {} on", op_, entry.shape(), shape_, first);
      }
      merge(positions_where(entry), size);
    } else {
      ops::require_index_type(op_, entry);
      const auto wrap = [](X i, X n) { return where(i < 0 && i >= -n, i + n, i); };
      merge(map_to(DType::i64, {"wrap_index"}, wrap, entry, size), size);
    }
  }

  void merge(const Tensor& positions, std::int64_t size) {
    if (!merged_.defined()) {
      merged_ = positions;
      merged_size_ = size;
      return;
    }
    if (!broadcast_shapes(merged_.shape(), positions.shape())) {
      fail("{}: the indices {} and {} do not broadcast together", op_, merged_.shape(), positions.shape());
    }
    // Once merged, an index past the end would pass for one in the next row.
    check_range(merged_, merged_size_, kOutOfRange);
    check_range(positions, size, kOutOfRange);
    const auto join = [](X outer, X inner, X n) { return where(inner >= 0 && inner < n, outer * n + inner, -1); };
    merged_ = map({"merge_indices"}, join, merged_, positions, size);
    merged_size_ *= size;
  }

  [[nodiscard]] Shape selected_shape() const {
    Shape shape = table_.shape();
    shape.erase(dim_);
    for (std::size_t i = 0; i < merged_.shape().size(); ++i) shape.insert(dim_ + i, merged_.shape()[i]);
    return shape;
  }

  const char* op_;
  Shape shape_;
  Dims indexed_;
  Tensor merged_;
  std::int64_t merged_size_ = 0;
  std::size_t dim_ = 0;
  Dims order_;
  Tensor table_;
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

Tensor index(const Tensor& x, const std::vector<Tensor>& indices) { return Subscripts("index", x, indices).selected(); }

Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Operand& values,
                 const IndexPutOptions& options) {
  if (const Tensor mask = mask_to_fill(x, indices, values.tensor(), options.accumulate); mask.defined()) {
    return masked_fill(x, mask, values);
  }
  const Subscripts subscripts("index_put", x, indices);
  const ops::Scattering put = subscripts.putting(values.tensor());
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
  const ops::Scattering put = subscripts.putting(shares_storage(source) ? source.clone() : source);
  if (options.accumulate) {
    put.add_in_place();
  } else {
    put.assign_in_place();
  }
  return shares_storage(subscripts.table()) ? x : x.copy_(subscripts.restored(subscripts.table()));
}

Tensor masked_select(const Tensor& x, const Tensor& mask) {
  if (mask.dtype() != DType::boolean)
    fail("masked_select: the mask {} is {}, but must be bool", mask.shape(), mask.dtype());
  const Shape shape = ops::broadcast_shape("masked_select", std::array{x, mask});
  return index_select(x.expand(shape).flatten(), 0, positions_where(mask.expand(shape)));
}

Tensor nonzero(const Tensor& x) {
  const Tensor positions = positions_where(x.dtype() == DType::boolean ? x : x != 0).unsqueeze(1);
  if (x.dim() <= 1 || positions.numel() == 0) return positions.expand({-1, x.dim()}).contiguous();
  const auto on_device = [&](const Dims& dims) {
    return from_host(dims.data(), DType::i64, {x.dim()}, {.device = x.device()});
  };
  Strides steps = x.shape();
  for (std::int64_t step = 1, dim = x.dim() - 1; dim >= 0; step *= x.shape()[dim--]) steps[dim] = step;
  const auto unravel = [](X position, X step, X size) { return mod(floor_div(position, step), size); };
  return map({"unravel"}, unravel, positions, on_device(steps), on_device(x.shape()));
}

}  // namespace reel
