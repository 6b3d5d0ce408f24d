#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

namespace reel {

void detail::throw_over_capacity(std::size_t capacity) { fail("shape: a tensor has at most {} dimensions", capacity); }

const TensorSpec& Tensor::spec() const {
  if (impl_ == nullptr) fail("tensor: it is undefined: it was default-constructed or moved from");
  return impl_->spec;
}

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
  static_cast<void>(spec());
  return impl_->id;
}

void Tensor::require_one_element() const {
  if (numel() != 1) fail("item: the tensor {} has {} elements, but exactly one is needed", shape(), numel());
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
