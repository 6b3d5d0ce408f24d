#pragma once

#include <reel/core/tensor.h>

namespace reel {

/// The matrix product, with PyTorch's rules for vectors and for broadcasting over leading dimensions.
Tensor matmul(const Tensor& a, const Tensor& b);

/// `x` [..., in] times the transpose of `weight` [out, in], plus `bias` [out] if that is defined.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

}  // namespace reel
