#pragma once

#include <reel/core/tensor.h>

namespace reel {

/// The matrix product, with PyTorch's rules for vectors and for broadcasting over leading dimensions.
Tensor matmul(const Tensor& a, const Tensor& b);

// `matmul` for given ranks only, without broadcasting.
Tensor mm(const Tensor& a, const Tensor& b);
Tensor bmm(const Tensor& a, const Tensor& b);
Tensor mv(const Tensor& matrix, const Tensor& vector);
Tensor dot(const Tensor& a, const Tensor& b);
/// Of two vectors.
Tensor outer(const Tensor& a, const Tensor& b);

/// `x` [..., in] times the transpose of `weight` [out, in], plus `bias` [out] if that is defined.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

}  // namespace reel
