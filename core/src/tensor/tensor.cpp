#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <cmath>

namespace reel {

void detail::throw_over_capacity(std::size_t capacity) { fail("shape: a tensor has at most {} dimensions", capacity); }

static_assert(std::is_standard_layout_v<TensorImpl> && offsetof(TensorImpl, spec) == 0, "Tensor::spec relies on it");

void Tensor::throw_undefined() { fail("tensor: it is undefined: it was default-constructed or moved from"); }

std::int64_t Tensor::size(int dim) const {
  if (shape().empty()) fail("size: the tensor has no dimensions, so dimension {} is out of range", dim);
  return shape()[wrap_dim("size", dim, shape())];
}

std::int64_t Tensor::numel() const { return reel::numel(shape()); }

bool Tensor::is_contiguous() const { return has_strides(spec(), dense_strides(shape())); }

bool Tensor::is_channels_last() const {
  return has_strides(spec(), dense_strides(shape(), DimOrder::channels_last(shape().size())));
}

std::uint64_t Tensor::id() const {
  if (!defined()) throw_undefined();
  return impl_->id;
}

void Tensor::require_one_element() const {
  if (numel() != 1) fail("item: the tensor {} has {} elements, but exactly one is needed", shape(), numel());
}

std::int64_t Tensor::integer_item(std::size_t bytes, bool is_signed) const {
  const Scalar value = is_floating(dtype()) ? Scalar(to_vector<double>()[0]) : Scalar(to_vector<std::int64_t>()[0]);
  if (!fits_integer(value, bytes, is_signed)) {
    fail("item: {} does not fit in {} integer of {} bits", value.to_double(), is_signed ? "a signed" : "an unsigned",
         8 * bytes);
  }
  return is_floating(dtype()) ? static_cast<std::int64_t>(value.to_double()) : value.bits();
}

bool fits_integer(Scalar value, std::size_t bytes, bool is_signed) {
  if (value.dtype() != DType::f64 && bytes == 8) return is_signed || value.bits() >= 0;
  const double limit = std::ldexp(1, std::min(static_cast<int>(8 * bytes) - (is_signed ? 1 : 0), 63));
  const double whole = std::trunc(value.to_double());
  return whole >= (is_signed ? -limit : 0) && whole < limit;
}

Operand::Operand(Scalar value) : tensor_(make_tensor({{}, {}, value.dtype(), Device::cpu}, nullptr)) {
  tensor_.impl()->number_bits = value.bits();
}

Scalar value_of_number(const Tensor& x) {
  const std::int64_t bits = x.impl()->number_bits;
  if (x.dtype() == DType::f64) return std::bit_cast<double>(bits);
  return x.dtype() == DType::boolean ? Scalar(bits != 0) : Scalar(bits);
}

}  // namespace reel
