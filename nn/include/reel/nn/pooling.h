#pragma once

#include <reel/core/pooling.h>
#include <reel/nn/fields.h>

namespace reel::nn {

// Each of these calls the function of the same name in <reel/core/pooling.h>.

class MaxPool2d {
 public:
  explicit MaxPool2d(Size2 kernel_size, const MaxPoolOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

 private:
  Size2 kernel_size_;
  MaxPoolOptions options_;
};

class AvgPool2d {
 public:
  explicit AvgPool2d(Size2 kernel_size, const AvgPoolOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

 private:
  Size2 kernel_size_;
  AvgPoolOptions options_;
};

class AdaptiveMaxPool2d {
 public:
  explicit AdaptiveMaxPool2d(Size2 output_size);

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

 private:
  Size2 output_size_;
};

class AdaptiveAvgPool2d {
 public:
  explicit AdaptiveAvgPool2d(Size2 output_size);

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

 private:
  Size2 output_size_;
};

}  // namespace reel::nn
