#pragma once

#include <reel/core/tensor.h>

namespace reel::nn {

/// By default, merges all dimensions but the batch's.
struct Flatten {
  int start_dim = 1;
  int end_dim = -1;

  Tensor operator()(const Tensor& x) const { return x.flatten(start_dim, end_dim); }
};

}  // namespace reel::nn
