#pragma once

#include <reel/core/tensor.h>

#include <initializer_list>
#include <optional>
#include <vector>

namespace reel {

/// What is left out follows the values given (f32 where there are none) and the default device.
struct TensorOptions {
  std::optional<DType> dtype{};
  std::optional<Device> device{};
};

/// The options that make a tensor of the same dtype on the same device as `x`.
inline TensorOptions options_of(const Tensor& x) { return {.dtype = x.dtype(), .device = x.device()}; }

/// A tensor whose values are whatever its memory held.
Tensor empty(const Shape& shape, const TensorOptions& options = {});
Tensor zeros(const Shape& shape, const TensorOptions& options = {});
Tensor ones(const Shape& shape, const TensorOptions& options = {});
/// f32, i64 or bool, after the kind of `value`.
Tensor full(const Shape& shape, Scalar value, const TensorOptions& options = {});

// These keep the layout of `x`, too.
Tensor empty_like(const Tensor& x, const TensorOptions& options = {});
Tensor zeros_like(const Tensor& x, const TensorOptions& options = {});
Tensor ones_like(const Tensor& x, const TensorOptions& options = {});
Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options = {});

/// From `start` up to but not including `stop`: i64 if all arguments are integers, otherwise f32.
Tensor arange(Scalar stop, const TensorOptions& options = {});
Tensor arange(Scalar start, Scalar stop, Scalar step = 1, const TensorOptions& options = {});
Tensor eye(std::int64_t size, const TensorOptions& options = {});

/// Copies row-major host memory that holds elements of `dtype`. The memory may be reused as soon as this returns.
Tensor from_host(const void* data, DType dtype, const Shape& shape, const TensorOptions& options = {});

namespace detail {

void require_equal_rows(std::size_t first, std::size_t other);

template <class T, class Values>
Tensor tensor_from(const Values& values, const Shape& shape, TensorOptions options) {
  constexpr DType kType = dtype_of<T>();
  using Wide = std::conditional_t<is_floating(kType), double, std::int64_t>;
  // As in PyTorch, `tensor({1.0})` is f32 and `tensor({1})` is i64.
  if (!options.dtype) options.dtype = is_floating(kType) ? DType::f32 : kType == DType::i32 ? DType::i64 : kType;
  if constexpr (size_of(kType) == sizeof(T) && requires { values.data(); }) {
    return from_host(values.data(), kType, shape, options);
  } else {
    const std::vector<Wide> wide(values.begin(), values.end());
    return from_host(wide.data(), dtype_of<Wide>(), shape, options);
  }
}

}  // namespace detail

/// A tensor of the given values: f32 from floats and doubles, i64 from integers, u8 from bytes, bool from bools.
template <class T>
  requires std::is_arithmetic_v<T>
Tensor tensor(const std::vector<T>& values, const TensorOptions& options = {}) {
  return detail::tensor_from<T>(values, {static_cast<std::int64_t>(values.size())}, options);
}

template <class T>
  requires std::is_arithmetic_v<T>
Tensor tensor(std::initializer_list<T> values, const TensorOptions& options = {}) {
  return tensor(std::vector<T>(values), options);
}

template <class T>
  requires std::is_arithmetic_v<T>
Tensor tensor(std::initializer_list<std::initializer_list<T>> rows, const TensorOptions& options = {}) {
  const std::size_t columns = rows.size() == 0 ? 0 : rows.begin()->size();
  std::vector<T> values;
  for (const auto& row : rows) {
    detail::require_equal_rows(columns, row.size());
    values.insert(values.end(), row);
  }
  const Shape shape{static_cast<std::int64_t>(rows.size()), static_cast<std::int64_t>(columns)};
  return detail::tensor_from<T>(values, shape, options);
}

/// A tensor with no dimensions.
template <class T>
  requires std::is_arithmetic_v<T>
Tensor tensor(T value, const TensorOptions& options = {}) {
  return full({}, value, options);
}

}  // namespace reel
