#pragma once

#include <reel/core/tensor.h>

#include <cstdint>
#include <optional>

// Arithmetic on shapes and strides. A dimension of size 1 may have any stride, and nothing here looks at it.
namespace reel {

/// The order of a tensor's dimensions in memory, outermost first, packed to fit in an op.
class DimOrder {
 public:
  static DimOrder row_major() { return DimOrder(0x76543210); }
  static DimOrder channels_last(std::size_t rank);
  /// Row-major if `spec` is broadcast, since it then has no order of its own.
  static DimOrder of(const TensorSpec& spec);

  [[nodiscard]] std::size_t operator[](std::size_t position) const { return (packed_ >> (4 * position)) & 15U; }

 private:
  explicit DimOrder(std::uint32_t packed) : packed_(packed) {}
  static DimOrder pack(const Dims& dims);

  std::uint32_t packed_;
};

inline std::int64_t numel(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count *= size;
  return count;
}

template <class Sizes>
Shape joined(Shape leading, const Sizes& trailing) {
  for (const std::int64_t size : trailing) leading.push_back(size);
  return leading;
}

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) { return ceil_div(a, multiple) * multiple; }

/// Throws for a negative size, or for more elements than any machine holds.
void check_shape(const char* op, const Shape& shape);

/// Maps `dim`, which may count from the end, into [0, rank). A tensor without dimensions accepts 0 and -1.
std::size_t wrap_dim(const char* op, std::int64_t dim, const Shape& shape);

Strides dense_strides(const Shape& shape, DimOrder order = DimOrder::row_major());
TensorSpec dense_spec(const Shape& shape, DType dtype, Device device, DimOrder order = DimOrder::row_major());
/// `spec` without gaps or broadcasting, in the same dimension order.
TensorSpec dense_like(const TensorSpec& spec);

bool has_strides(const TensorSpec& spec, const Strides& strides);
/// Whether the elements fill their memory exactly once, in any dimension order.
bool is_dense(const TensorSpec& spec);
bool is_broadcast(const TensorSpec& spec);
/// Not counting those that repeat through a stride of zero.
std::int64_t distinct_elements(const TensorSpec& spec);
/// The bytes from the first element to the end of the last.
std::int64_t span_bytes(const TensorSpec& spec);

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);
/// The strides that read `spec` as if it had the larger `shape`.
Strides broadcast_strides(const TensorSpec& spec, const Shape& shape);
/// The strides that give the elements of `spec` a new `shape` without moving them, if there are any.
std::optional<Strides> view_strides(const TensorSpec& spec, const Shape& shape);

}  // namespace reel
