#include <reel/internal/fail.h>
#include <reel/nn/pooling.h>

#include "layer_support.h"

namespace reel::nn {
namespace {

void check_window(const char* layer, Size2 kernel, std::optional<Size2> stride, Size2 padding) {
  detail::require_at_least(layer, "kernel_size", kernel, 1);
  detail::require_at_least(layer, "stride", stride.value_or(kernel), 1);
  detail::require_at_least(layer, "padding", padding, 0);
  if (padding.h > kernel.h / 2 || padding.w > kernel.w / 2) {
    fail("{}: padding is [{}, {}], but must be at most half of kernel_size [{}, {}]", layer, padding.h, padding.w,
         kernel.h, kernel.w);
  }
}

}  // namespace

MaxPool2d::MaxPool2d(Size2 kernel_size, const MaxPoolOptions& options) : kernel_size_(kernel_size), options_(options) {
  check_window("MaxPool2d", kernel_size, options.stride, options.padding);
}

Tensor MaxPool2d::operator()(const Tensor& x) const { return max_pool2d(x, kernel_size_, options_); }

void MaxPool2d::fields(Fields& field) {
  field("kernel_size", kernel_size_);
  field("options", options_);
}

AvgPool2d::AvgPool2d(Size2 kernel_size, const AvgPoolOptions& options) : kernel_size_(kernel_size), options_(options) {
  check_window("AvgPool2d", kernel_size, options.stride, options.padding);
}

Tensor AvgPool2d::operator()(const Tensor& x) const { return avg_pool2d(x, kernel_size_, options_); }

void AvgPool2d::fields(Fields& field) {
  field("kernel_size", kernel_size_);
  field("options", options_);
}

AdaptiveMaxPool2d::AdaptiveMaxPool2d(Size2 output_size) : output_size_(output_size) {
  detail::require_at_least("AdaptiveMaxPool2d", "output_size", output_size, 1);
}

Tensor AdaptiveMaxPool2d::operator()(const Tensor& x) const { return adaptive_max_pool2d(x, output_size_); }

void AdaptiveMaxPool2d::fields(Fields& field) { field("output_size", output_size_); }

AdaptiveAvgPool2d::AdaptiveAvgPool2d(Size2 output_size) : output_size_(output_size) {
  detail::require_at_least("AdaptiveAvgPool2d", "output_size", output_size, 1);
}

Tensor AdaptiveAvgPool2d::operator()(const Tensor& x) const { return adaptive_avg_pool2d(x, output_size_); }

void AdaptiveAvgPool2d::fields(Fields& field) { field("output_size", output_size_); }

}  // namespace reel::nn
