#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <cmath>

#include "ops/generate.h"

namespace reel {
namespace {

Tensor positions(std::int64_t count, DType dtype, Device device) {
  return call(ops::Generate{{count}, element::Sequence::positions, dtype, device}, number(0), number(0));
}

std::int64_t arange_count(Scalar start, Scalar stop, Scalar step, bool whole) {
  const double count = std::ceil((stop.to_double() - start.to_double()) / step.to_double());
  if (!(count >= 0 && count < 0x1p56)) {
    fail("arange: steps of {} do not lead from {} to {}", step.to_double(), start.to_double(), stop.to_double());
  }
  if (!whole) return static_cast<std::int64_t>(count);
  // Doubles cannot tell large integers apart.
  __extension__ const __int128 distance = static_cast<__int128>(stop.bits()) - start.bits();
  return static_cast<std::int64_t>(distance / step.bits()) + (distance % step.bits() != 0 ? 1 : 0);
}

}  // namespace

void detail::require_equal_rows(std::size_t first, std::size_t other) {
  if (first != other) fail("tensor: the first row has {} values, but another has {}", first, other);
}

Tensor empty(const Shape& shape, const TensorOptions& options) {
  return new_tensor(dense_spec(shape, options.dtype.value_or(DType::f32), ops::device_of(options.device)));
}

Tensor zeros(const Shape& shape, const TensorOptions& options) { return empty(shape, options).zero_(); }
Tensor ones(const Shape& shape, const TensorOptions& options) { return empty(shape, options).fill_(1); }

Tensor full(const Shape& shape, Scalar value, const TensorOptions& options) {
  const DType natural = value.dtype() == DType::f64 ? DType::f32 : value.dtype();
  return empty(shape, {.dtype = options.dtype.value_or(natural), .device = options.device}).fill_(value);
}

Tensor empty_like(const Tensor& x, const TensorOptions& options) {
  return new_tensor(dense_spec(x.shape(), options.dtype.value_or(x.dtype()), options.device.value_or(x.device()),
                               DimOrder::of(x.spec())));
}

Tensor zeros_like(const Tensor& x, const TensorOptions& options) { return full_like(x, 0, options); }
Tensor ones_like(const Tensor& x, const TensorOptions& options) { return full_like(x, 1, options); }

Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options) {
  return empty_like(x, options).fill_(value);
}

Tensor arange(Scalar stop, const TensorOptions& options) { return arange(0, stop, 1, options); }

Tensor arange(Scalar start, Scalar stop, Scalar step, const TensorOptions& options) {
  const bool whole = start.dtype() != DType::f64 && stop.dtype() != DType::f64 && step.dtype() != DType::f64;
  const std::int64_t count = arange_count(start, stop, step, whole);
  const DType dtype = options.dtype.value_or(whole ? DType::i64 : DType::f32);
  const Device device = ops::device_of(options.device);
  if (start.to_double() == 0 && step.to_double() == 1) return positions(count, dtype, device);
  return map_to(
      dtype, {"arange"}, [](X position, X first, X stride) { return first + position * stride; },
      positions(count, whole ? DType::i64 : DType::f64, device), start, step);
}

Tensor eye(std::int64_t size, const TensorOptions& options) {
  check_shape("eye", {size, size});
  const Tensor index = positions(size, DType::i64, ops::device_of(options.device));
  return (index.unsqueeze(1) == index).to(options.dtype.value_or(DType::f32));
}

}  // namespace reel
