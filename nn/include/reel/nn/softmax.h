#pragma once

#include <reel/core/softmax.h>
#include <reel/nn/fields.h>

namespace reel::nn {

class Softmax {
 public:
  explicit Softmax(int dim) : dim_(dim) {}

  Tensor operator()(const Tensor& x) const { return softmax(x, dim_); }
  void fields(Fields& field) { field("dim", dim_); }

 private:
  int dim_;
};

class LogSoftmax {
 public:
  explicit LogSoftmax(int dim) : dim_(dim) {}

  Tensor operator()(const Tensor& x) const { return log_softmax(x, dim_); }
  void fields(Fields& field) { field("dim", dim_); }

 private:
  int dim_;
};

}  // namespace reel::nn
