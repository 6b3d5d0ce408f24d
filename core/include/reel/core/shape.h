#pragma once

#include <reel/core/tensor.h>

#include <vector>

namespace reel {

inline Tensor reshape(const Tensor& x, const Shape& shape) { return x.reshape(shape); }
inline Tensor flatten(const Tensor& x, int start_dim = 0, int end_dim = -1) { return x.flatten(start_dim, end_dim); }
inline Tensor unflatten(const Tensor& x, int dim, const Shape& sizes) { return x.unflatten(dim, sizes); }
inline Tensor squeeze(const Tensor& x) { return x.squeeze(); }
inline Tensor squeeze(const Tensor& x, int dim) { return x.squeeze(dim); }
inline Tensor unsqueeze(const Tensor& x, int dim) { return x.unsqueeze(dim); }
inline Tensor permute(const Tensor& x, const Dims& dims) { return x.permute(dims); }
inline Tensor transpose(const Tensor& x, int dim0, int dim1) { return x.transpose(dim0, dim1); }
inline Tensor expand(const Tensor& x, const Shape& shape) { return x.expand(shape); }
inline Tensor select(const Tensor& x, int dim, std::int64_t index) { return x.select(dim, index); }
inline Tensor narrow(const Tensor& x, int dim, std::int64_t start, std::int64_t length) {
  return x.narrow(dim, start, length);
}
inline Tensor slice(const Tensor& x, int dim, std::int64_t start, std::int64_t stop, std::int64_t step = 1) {
  return x.slice(dim, start, stop, step);
}

/// A view of the elements at which `dim0` and `dim1` are equal, as a new last dimension in place of those two.
Tensor diagonal(const Tensor& x, int dim0 = 0, int dim1 = 1);

/// The same values, sharing storage with `x`, that no tape follows back.
Tensor detach(const Tensor& x);

/// The values of `x`, stored densely in the dimension order of `layout`; `x` itself if it already is.
Tensor with_layout_of(const Tensor& x, const TensorSpec& layout);

Tensor cat(const std::vector<Tensor>& tensors, int dim = 0);
Tensor stack(const std::vector<Tensor>& tensors, int dim = 0);

}  // namespace reel
