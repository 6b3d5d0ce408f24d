#pragma once

#include <reel/core/tensor.h>

#include <initializer_list>
#include <vector>

// Cutting a tensor into views along one dimension.
namespace reel {

/// Parts of `size`; the last is shorter if `size` does not divide the dimension.
std::vector<Tensor> split(const Tensor& x, std::int64_t size, int dim = 0);

/// One part for each of `sizes`, which must add up to the dimension.
std::vector<Tensor> split(const Tensor& x, const std::vector<std::int64_t>& sizes, int dim = 0);
inline std::vector<Tensor> split(const Tensor& x, std::initializer_list<std::int64_t> sizes, int dim = 0) {
  return split(x, std::vector(sizes), dim);
}

/// `split` with the least size that makes at most `chunks` parts.
std::vector<Tensor> chunk(const Tensor& x, std::int64_t chunks, int dim = 0);

/// Every `select` of `dim`, which undoes `stack`.
std::vector<Tensor> unbind(const Tensor& x, int dim = 0);

}  // namespace reel
