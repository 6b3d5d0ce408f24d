#pragma once

#include <reel/core/device.h>
#include <reel/core/dims.h>
#include <reel/core/dtype.h>
#include <reel/core/scalar.h>

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace reel {

class Operand;
struct TensorImpl;

/// All there is to know of a tensor but its values and where they lie.
struct TensorSpec {
  Shape shape;
  Strides strides;
  DType dtype = DType::f32;
  Device device = Device::cpu;
};

/// A handle to an array on a device. Copies of a handle, and views, share the values; `clone` copies them.
/// A negative `dim` counts from the last dimension.
class Tensor {
 public:
  /// An undefined tensor: `defined()` is false, and any other use throws.
  Tensor() = default;
  explicit Tensor(std::shared_ptr<TensorImpl> impl) : impl_(std::move(impl)) {}

  // Assigning to a temporary, as in `x[0] = y`, would rebind the temporary and change nothing. Use `x[0].copy_(y)`.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;

  [[nodiscard]] bool defined() const { return impl_ != nullptr; }
  [[nodiscard]] const TensorSpec& spec() const {
    if (!defined()) throw_undefined();
    return *reinterpret_cast<const TensorSpec*>(impl_.get());  // Its first member; ops ask too often for a call.
  }
  [[nodiscard]] const Shape& shape() const { return spec().shape; }
  [[nodiscard]] const Strides& strides() const { return spec().strides; }
  [[nodiscard]] DType dtype() const { return spec().dtype; }
  [[nodiscard]] Device device() const { return spec().device; }
  [[nodiscard]] int dim() const { return static_cast<int>(shape().size()); }
  [[nodiscard]] std::int64_t size(int dim) const;
  [[nodiscard]] std::int64_t numel() const;
  [[nodiscard]] bool is_contiguous() const;
  [[nodiscard]] bool is_channels_last() const;
  /// The same for all copies of this handle, and for nothing else, ever. Gradients are looked up by it.
  [[nodiscard]] std::uint64_t id() const;

  /// The only element, converted to `T`, in which it must fit. Like every read, it waits for the device.
  template <class T>
  [[nodiscard]] T item() const {
    require_one_element();
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return static_cast<T>(integer_item(sizeof(T), std::is_signed_v<T>));
    } else {
      return to_vector<T>()[0];
    }
  }

  /// The elements in row-major order of the logical shape, converted to `T`.
  template <class T>
  [[nodiscard]] std::vector<T> to_vector() const {
    using Stored = StoredAs<dtype_of<T>()>;
    std::vector<Stored> values(static_cast<std::size_t>(numel()));
    copy_to_host(values.data(), dtype_of<T>());
    if constexpr (std::is_same_v<Stored, T>) {
      return values;
    } else {
      return {values.begin(), values.end()};
    }
  }

  /// Writes `numel()` elements of `dtype` in row-major order.
  void copy_to_host(void* destination, DType dtype) const;

  // Conversions return this same tensor if nothing needs to change.
  [[nodiscard]] Tensor to(DType dtype) const;
  [[nodiscard]] Tensor to(Device device) const;
  [[nodiscard]] Tensor to(Device device, DType dtype) const;
  [[nodiscard]] Tensor contiguous() const;
  /// The same [N, C, ...] tensor, stored with its channels innermost.
  [[nodiscard]] Tensor channels_last() const;
  [[nodiscard]] Tensor clone() const;

  // Shape ops. All give views, except that `reshape` and `flatten` copy where the strides allow no view.
  [[nodiscard]] Tensor view(const Shape& shape) const;
  [[nodiscard]] Tensor reshape(const Shape& shape) const;
  [[nodiscard]] Tensor flatten(int start_dim = 0, int end_dim = -1) const;
  [[nodiscard]] Tensor unflatten(int dim, const Shape& sizes) const;
  [[nodiscard]] Tensor squeeze() const;
  [[nodiscard]] Tensor squeeze(int dim) const;
  [[nodiscard]] Tensor unsqueeze(int dim) const;
  [[nodiscard]] Tensor permute(const Dims& dims) const;
  [[nodiscard]] Tensor transpose(int dim0, int dim1) const;
  [[nodiscard]] Tensor t() const;
  [[nodiscard]] Tensor expand(const Shape& shape) const;
  /// Python's `start:stop:step` along `dim`: negative bounds count from the end, and bounds past it are clamped.
  [[nodiscard]] Tensor slice(int dim, std::int64_t start, std::int64_t stop, std::int64_t step = 1) const;
  [[nodiscard]] Tensor narrow(int dim, std::int64_t start, std::int64_t length) const;
  [[nodiscard]] Tensor select(int dim, std::int64_t index) const;
  Tensor operator[](std::int64_t index) const { return select(0, index); }

  // In-place ops. They throw if an open tape tracks the target or the source.
  const Tensor& copy_(const Tensor& source) const;
  const Tensor& fill_(Scalar value) const;
  const Tensor& zero_() const;
  const Tensor& add_(const Operand& other) const;
  const Tensor& sub_(const Operand& other) const;
  const Tensor& mul_(const Operand& other) const;
  const Tensor& div_(const Operand& other) const;
  const Tensor& clamp_(Scalar low, Scalar high) const;
  const Tensor& uniform_(double low = 0, double high = 1) const;
  const Tensor& normal_(double mean = 0, double deviation = 1) const;
  const Tensor& operator+=(const Operand& other) const { return add_(other); }
  const Tensor& operator-=(const Operand& other) const { return sub_(other); }
  const Tensor& operator*=(const Operand& other) const { return mul_(other); }
  const Tensor& operator/=(const Operand& other) const { return div_(other); }

  /// For Reel's own libraries.
  [[nodiscard]] const std::shared_ptr<TensorImpl>& impl() const { return impl_; }

 private:
  template <DType D>
  using StoredAs = std::conditional_t<
      is_floating(D), std::conditional_t<D == DType::f64, double, float>,
      std::conditional_t<D == DType::i64, std::int64_t, std::conditional_t<D == DType::i32, int, std::uint8_t>>>;

  [[noreturn]] static void throw_undefined();
  void require_one_element() const;
  [[nodiscard]] std::int64_t integer_item(std::size_t bytes, bool is_signed) const;

  std::shared_ptr<TensorImpl> impl_;
};

/// An argument that may be a tensor or a number. A number fits any device and does not widen a tensor's type.
class Operand {
 public:
  Operand(Tensor tensor) : tensor_(std::move(tensor)) {}
  template <std::derived_from<Tensor> T>
  Operand(T tensor) : tensor_(std::move(tensor)) {}
  Operand(Scalar value);
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T value) : Operand(Scalar(value)) {}

  /// For Reel's own libraries: a number is a tensor without storage, which only ops understand.
  [[nodiscard]] const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
};

/// The values in nested brackets, shortened where there are many, followed by the shape, dtype and device.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace reel
