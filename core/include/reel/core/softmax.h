#pragma once

#include <reel/core/tensor.h>

namespace reel {

Tensor softmax(const Tensor& x, int dim);
Tensor log_softmax(const Tensor& x, int dim);

}  // namespace reel
