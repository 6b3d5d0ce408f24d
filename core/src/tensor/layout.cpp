#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

namespace reel {

DimOrder DimOrder::pack(const Dims& dims) {
  std::uint32_t packed = 0;
  for (std::size_t i = 0; i < kMaxRank; ++i) {
    packed |= static_cast<std::uint32_t>(i < dims.size() ? dims[i] : static_cast<std::int64_t>(i)) << (4 * i);
  }
  return DimOrder(packed);
}

DimOrder DimOrder::channels_last(std::size_t rank) {
  if (rank < 3) return row_major();
  Dims dims{0};
  for (std::size_t dim = 2; dim < rank; ++dim) dims.push_back(static_cast<std::int64_t>(dim));
  dims.push_back(1);
  return pack(dims);
}

DimOrder DimOrder::of(const TensorSpec& spec) {
  if (spec.shape.size() < 2 || is_broadcast(spec)) return row_major();
  // An insertion sort, since there are few dimensions and ties must keep their order.
  Dims dims;
  for (std::size_t dim = 0; dim < spec.shape.size(); ++dim) {
    std::size_t position = dims.size();
    while (position > 0 && spec.strides[dims[position - 1]] < spec.strides[dim]) --position;
    dims.insert(position, static_cast<std::int64_t>(dim));
  }
  return pack(dims);
}

void check_shape(const char* op, const Shape& shape) {
  constexpr std::int64_t kMaxElements = std::int64_t{1} << 56;
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) fail("{}: shape {} has a negative size", op, shape);
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(size, 1), &count) || count > kMaxElements) {
      fail("{}: shape {} is too large: the limit is 2^56 elements", op, shape);
    }
  }
}

std::size_t wrap_dim(const char* op, std::int64_t dim, const Shape& shape) {
  const auto rank = std::max<std::int64_t>(static_cast<std::int64_t>(shape.size()), 1);
  if (dim < -rank || dim >= rank) {
    fail("{}: dimension {} is out of range for shape {}, which has dimensions {} to {}", op, dim, shape, -rank,
         rank - 1);
  }
  return static_cast<std::size_t>(dim < 0 ? dim + rank : dim);
}

Strides dense_strides(const Shape& shape, DimOrder order) {
  Strides strides = shape;
  std::int64_t stride = 1;
  for (std::size_t position = shape.size(); position-- > 0;) {
    strides[order[position]] = stride;
    stride *= std::max<std::int64_t>(shape[order[position]], 1);
  }
  return strides;
}

TensorSpec dense_spec(const Shape& shape, DType dtype, Device device, DimOrder order) {
  check_shape("tensor", shape);
  return {shape, dense_strides(shape, order), dtype, device};
}

TensorSpec dense_like(const TensorSpec& spec) {
  return {spec.shape, dense_strides(spec.shape, DimOrder::of(spec)), spec.dtype, spec.device};
}

bool has_strides(const TensorSpec& spec, const Strides& strides) {
  for (std::size_t dim = 0; dim < spec.shape.size(); ++dim) {
    if (spec.shape[dim] > 1 && spec.strides[dim] != strides[dim]) return numel(spec.shape) == 0;
  }
  return true;
}

bool is_dense(const TensorSpec& spec) { return has_strides(spec, dense_strides(spec.shape, DimOrder::of(spec))); }

bool is_broadcast(const TensorSpec& spec) {
  for (std::size_t dim = 0; dim < spec.shape.size(); ++dim) {
    if (spec.shape[dim] > 1 && spec.strides[dim] == 0) return true;
  }
  return false;
}

std::int64_t distinct_elements(const TensorSpec& spec) {
  std::int64_t count = 1;
  for (std::size_t dim = 0; dim < spec.shape.size(); ++dim) count *= spec.strides[dim] == 0 ? 1 : spec.shape[dim];
  return count;
}

std::int64_t span_bytes(const TensorSpec& spec) {
  std::int64_t last = 0;
  for (std::size_t dim = 0; dim < spec.shape.size(); ++dim) {
    if (spec.shape[dim] == 0) return 0;
    last += (spec.shape[dim] - 1) * spec.strides[dim];
  }
  return (last + 1) * size_of(spec.dtype);
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape shape = a;
  for (std::size_t dim = 0; dim < b.size(); ++dim) {
    std::int64_t& size = shape[dim + a.size() - b.size()];
    if (size == 1) size = b[dim];
    if (b[dim] != 1 && b[dim] != size) return std::nullopt;
  }
  return shape;
}

Strides broadcast_strides(const TensorSpec& spec, const Shape& shape) {
  Strides strides = Strides::filled(shape.size(), 0);
  for (std::size_t dim = 0; dim < spec.shape.size(); ++dim) {
    if (spec.shape[dim] != 1) strides[dim + shape.size() - spec.shape.size()] = spec.strides[dim];
  }
  return strides;
}

std::optional<Strides> view_strides(const TensorSpec& spec, const Shape& shape) {
  Strides strides = dense_strides(shape);
  if (numel(shape) == 0) return strides;

  // From the innermost dimension outwards, each new dimension is cut from a run of evenly spaced old elements.
  std::size_t old_dim = spec.shape.size();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    while (run % shape[dim] != 0) {
      if (spec.shape[--old_dim] == 1) continue;
      if (run == 1) stride = spec.strides[old_dim];
      if (spec.strides[old_dim] != run * stride) return std::nullopt;
      run *= spec.shape[old_dim];
    }
    strides[dim] = stride;
    stride *= shape[dim];
    run /= shape[dim];
  }
  return strides;
}

}  // namespace reel
