#pragma once

#include <reel/core/tensor.h>

#include <string_view>
#include <vector>

namespace reel {

/// Sums of products in Einstein's notation, such as `einsum("bik,bkj->bij", {a, b})`, with PyTorch's rules for `...`,
/// repeated letters, dimensions of size 1 and a missing `->`. Operands, 64 at most, are joined in pairs by `matmul`,
/// the pair with the smallest result first.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

}  // namespace reel
