#include <reel/core/creation.h>
#include <reel/core/shape.h>
#include <reel/core/untaped.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <cmath>

#include "ops/map.h"
#include "plan/recorder.h"
#include "runtime/backend.h"

// Changes of dtype, layout and device, and the ways in and out of host memory.
namespace reel {
namespace {

/// Whether `value` keeps its magnitude as an element of `dtype`.
bool fits(Scalar value, DType dtype) {
  if (dtype == DType::boolean) return true;
  if (!is_floating(dtype)) return fits_integer(value, size_of(dtype), dtype != DType::u8);
  // The least values that round to infinity.
  constexpr double kOverflows[] = {INFINITY, 0x1.ffffffp127, 0x1.ffp127, 65520};
  return !std::isfinite(value.to_double()) || std::abs(value.to_double()) < kOverflows[static_cast<std::size_t>(dtype)];
}

/// New storage is out of any recording's sight, so it can be filled ahead of the ops that are pending.
Tensor upload(const void* data, const TensorSpec& spec) {
  const plan::UseRecorder at_once(nullptr);
  Tensor result = new_tensor(spec);
  if (result.numel() > 0) backend(spec.device).upload(data_of(result), data, span_bytes(spec));
  return result;
}

void download(void* destination, const Tensor& dense) {
  plan::run_pending();
  if (dense.numel() > 0) backend(dense.device()).download(destination, data_of(dense), span_bytes(dense.spec()));
}

struct ToDevice {
  Device device;

  static const char* name() { return "to"; }

  [[nodiscard]] Tensor evaluate(const Tensor& x) const {
    const Untaped untaped;
    const Tensor source = with_layout_of(x, x.spec());
    TensorSpec spec = dense_like(source.spec());
    spec.device = device;
    if (device != Device::cpu) {
      if (plan::is_pending(*source.impl()->storage)) plan::run_pending();
      return upload(data_of(source), spec);
    }
    plan::run_pending();
    const plan::UseRecorder at_once(nullptr);
    Tensor result = new_tensor(spec);
    download(data_of(result), source);
    return result;
  }

  static void vjp(Backward& pass) { pass.give(0, pass.gradient(0).to(pass.input_spec(0).device)); }
};

}  // namespace

const expr::Formula& ops::identity() {
  return expr::formula({"copy"}, [](X x) { return x; });
}

void ops::require_in_range(const char* op, Scalar value, DType dtype) {
  if (!fits(value, dtype)) fail("{}: {} is out of the range of {}", op, value.to_double(), dtype);
}

Tensor ops::copy(const Tensor& x, DType dtype, DimOrder order) {
  return map(identity(), {&x, 1}, {.dtype = dtype, .order = order});
}

Tensor ops::in_order(const Tensor& x, DimOrder order) {
  return has_strides(x.spec(), dense_strides(x.shape(), order)) ? x : copy(x, x.dtype(), order);
}

Tensor with_layout_of(const Tensor& x, const TensorSpec& layout) {
  if (x.shape().size() != layout.shape.size()) {
    fail("with_layout_of: shapes {} and {} differ in their number of dimensions", x.shape(), layout.shape);
  }
  return ops::in_order(x, DimOrder::of(layout));
}

Tensor Tensor::contiguous() const { return ops::in_order(*this, DimOrder::row_major()); }
Tensor Tensor::channels_last() const { return ops::in_order(*this, DimOrder::channels_last(shape().size())); }
Tensor Tensor::clone() const { return ops::copy(*this, dtype(), DimOrder::of(spec())); }

Tensor Tensor::to(DType dtype) const {
  return dtype == this->dtype() ? *this : ops::copy(*this, dtype, DimOrder::of(spec()));
}

Tensor Tensor::to(Device device) const { return device == this->device() ? *this : call(ToDevice{device}, *this); }

Tensor Tensor::to(Device device, DType dtype) const {
  // The narrower form is the one that travels.
  return size_of(dtype) < size_of(this->dtype()) ? to(dtype).to(device) : to(device).to(dtype);
}

const Tensor& Tensor::copy_(const Tensor& source) const {
  map_into(ops::identity(), std::array{is_number(source) ? source : source.to(device())}, {this, 1});
  return *this;
}

const Tensor& Tensor::fill_(Scalar value) const {
  ops::require_in_range("fill_", value, dtype());
  map_into(ops::identity(), std::array{number(value)}, {this, 1});
  return *this;
}

const Tensor& Tensor::zero_() const { return fill_(0); }

void Tensor::copy_to_host(void* destination, DType dtype) const {
  const Untaped untaped;
  if (dtype == this->dtype()) {
    download(destination, contiguous());
    return;
  }
  const Tensor host = contiguous().to(Device::cpu);
  plan::run_pending();
  const plan::UseRecorder at_once(nullptr);
  download(destination, host.to(dtype));
}

Tensor from_host(const void* data, DType dtype, const Shape& shape, const TensorOptions& options) {
  check_shape("from_host", shape);
  if (data == nullptr && numel(shape) > 0) fail("from_host: the data for shape {} is null", shape);
  const Device device = options.device ? *options.device : default_device();
  if (options.dtype.value_or(dtype) == dtype) return upload(data, dense_spec(shape, dtype, device));
  const plan::UseRecorder at_once(nullptr);
  return upload(data, dense_spec(shape, dtype, Device::cpu)).to(options.dtype.value_or(dtype)).to(device);
}

}  // namespace reel
