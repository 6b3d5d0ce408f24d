#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <numeric>

namespace reel {
namespace {

struct Reshape {
  Shape shape;

  static const char* name() { return "view"; }
  [[nodiscard]] Tensor evaluate(const Tensor& x) const {
    const std::optional<Strides> strides = view_strides(x.spec(), shape);
    if (!strides) {
      fail("view: shape {} with strides {} cannot be seen as {} without a copy: use reshape", x.shape(), x.strides(),
           shape);
    }
    return make_view(x, shape, *strides);
  }
  static void vjp(Backward& pass) { pass.give(0, pass.gradient(0).reshape(pass.input_spec(0).shape)); }
};

struct Permute {
  Dims dims;

  static const char* name() { return "permute"; }
  [[nodiscard]] Tensor evaluate(const Tensor& x) const {
    const TensorSpec& spec = x.spec();
    Shape shape = dims;
    Strides strides = dims;
    for (std::size_t dim = 0; dim < dims.size(); ++dim) {
      shape[dim] = spec.shape[dims[dim]];
      strides[dim] = spec.strides[dims[dim]];
    }
    return make_view(x, shape, strides);
  }
  void vjp(Backward& pass) const {
    Dims inverse = dims;
    for (std::size_t dim = 0; dim < dims.size(); ++dim) inverse[dims[dim]] = static_cast<std::int64_t>(dim);
    pass.give(0, call(Permute{inverse}, pass.gradient(0)));
  }
};

struct Expand {
  Shape shape;

  static const char* name() { return "expand"; }
  [[nodiscard]] Tensor evaluate(const Tensor& x) const {
    return make_view(x, shape, broadcast_strides(x.spec(), shape));
  }
  static void vjp(Backward& pass) { pass.give(0, pass.gradient(0)); }
};

struct Slice {
  std::size_t dim;
  std::int64_t start;
  std::int64_t length;
  std::int64_t step;

  static const char* name() { return "slice"; }
  [[nodiscard]] Tensor evaluate(const Tensor& x) const {
    Shape shape = x.shape();
    Strides strides = x.strides();
    shape[dim] = length;
    strides[dim] *= step;
    return make_view(x, shape, strides, numel(shape) == 0 ? 0 : start * x.strides()[dim]);
  }
  void vjp(Backward& pass) const {
    pass.give_part(0, pass.gradient(0), {dim, start, step, pass.input_spec(0).shape[dim]});
  }
};

/// `wanted`, with a -1 in it replaced by whatever makes `count` elements.
Shape resolve(const char* op, Shape wanted, std::int64_t count, const Shape& source) {
  const Shape asked = wanted;
  std::int64_t* open = std::ranges::find(wanted, -1);
  if (open != wanted.end()) *open = 1;
  check_shape(op, wanted);
  const std::int64_t known = numel(wanted);
  if (open != wanted.end() && known > 0) *open = count / known;
  if (numel(wanted) != count || (open != wanted.end() && known == 0)) {
    fail("{}: shape {} cannot hold the {} elements of {}", op, asked, count, source);
  }
  return wanted;
}

/// As `wrap_dim`, for ops that need the dimension to exist.
std::size_t existing_dim(const char* op, int dim, const Shape& shape) {
  if (shape.empty()) fail("{}: the tensor has no dimensions, so dimension {} is out of range", op, dim);
  return wrap_dim(op, dim, shape);
}

}  // namespace

Tensor Tensor::view(const Shape& shape) const {
  return call(Reshape{resolve("view", shape, numel(), this->shape())}, *this);
}

Tensor Tensor::reshape(const Shape& shape) const {
  if (shape == this->shape()) return *this;
  const Reshape op{resolve("reshape", shape, numel(), this->shape())};
  return view_strides(spec(), op.shape) ? call(op, *this) : call(op, contiguous());
}

Tensor Tensor::flatten(int start_dim, int end_dim) const {
  const std::size_t first = wrap_dim("flatten", start_dim, shape());
  const std::size_t last = wrap_dim("flatten", end_dim, shape());
  if (first > last) fail("flatten: start_dim {} comes after end_dim {} in shape {}", start_dim, end_dim, shape());
  Shape flat = shape().empty() ? Shape{1} : shape();
  for (std::size_t dim = last; dim > first; --dim) {
    flat[first] *= flat[dim];
    flat.erase(dim);
  }
  return reshape(flat);
}

Tensor Tensor::unflatten(int dim, const Shape& sizes) const {
  std::size_t position = existing_dim("unflatten", dim, shape());
  Shape split = shape();
  split.erase(position);
  for (const std::int64_t size : resolve("unflatten", sizes, shape()[position], {shape()[position]})) {
    split.insert(position++, size);
  }
  return view(split);
}

Tensor Tensor::squeeze() const {
  Shape squeezed;
  for (const std::int64_t size : shape()) {
    if (size != 1) squeezed.push_back(size);
  }
  return reshape(squeezed);
}

Tensor Tensor::squeeze(int dim) const {
  const std::size_t position = wrap_dim("squeeze", dim, shape());
  Shape squeezed = shape();
  if (!squeezed.empty() && squeezed[position] == 1) squeezed.erase(position);
  return reshape(squeezed);
}

Tensor Tensor::unsqueeze(int dim) const {
  const int rank = this->dim() + 1;
  if (dim < -rank || dim >= rank) {
    fail("unsqueeze: dimension {} is out of range for shape {}: use {} to {}", dim, shape(), -rank, rank - 1);
  }
  Shape longer = shape();
  longer.insert(dim < 0 ? dim + rank : dim, 1);
  return call(Reshape{longer}, *this);
}

Tensor Tensor::permute(const Dims& dims) const {
  Dims order;
  for (const std::int64_t dim : dims) {
    const auto wrapped = static_cast<std::int64_t>(wrap_dim("permute", dim, shape()));
    if (std::ranges::count(order, wrapped) == 0) order.push_back(wrapped);
  }
  if (dims.size() != shape().size() || order.size() != dims.size()) {
    fail("permute: {} does not name each dimension of shape {} once", dims, shape());
  }
  return call(Permute{order}, *this);
}

Tensor Tensor::transpose(int dim0, int dim1) const {
  Dims order = shape();
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[wrap_dim("transpose", dim0, shape())], order[wrap_dim("transpose", dim1, shape())]);
  return call(Permute{order}, *this);
}

Tensor Tensor::t() const {
  if (dim() > 2) fail("t: shape {} has more than two dimensions: use transpose", shape());
  return transpose(0, -1);
}

Tensor Tensor::expand(const Shape& shape) const {
  const Shape& own = this->shape();
  Shape expanded = shape;
  for (std::size_t back = 1; back <= std::min(own.size(), shape.size()); ++back) {
    if (shape[shape.size() - back] == -1) expanded[shape.size() - back] = own[own.size() - back];
  }
  if (expanded == own) return *this;
  check_shape("expand", expanded);
  if (broadcast_shapes(own, expanded) != expanded) fail("expand: shape {} does not broadcast to {}", own, shape);
  return call(Expand{expanded}, *this);
}

Tensor Tensor::slice(int dim, std::int64_t start, std::int64_t stop, std::int64_t step) const {
  const std::size_t position = existing_dim("slice", dim, shape());
  if (step < 1) fail("slice: the step is {}, but must be positive", step);
  const std::int64_t size = shape()[position];
  const auto bound = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const std::int64_t extent = std::max<std::int64_t>(bound(stop) - bound(start), 0);
  step = std::min(step, std::max<std::int64_t>(extent, 1));
  return call(Slice{position, bound(start), ceil_div(extent, step), step}, *this);
}

Tensor Tensor::narrow(int dim, std::int64_t start, std::int64_t length) const {
  const std::size_t position = existing_dim("narrow", dim, shape());
  const std::int64_t size = shape()[position];
  const std::int64_t first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first) {
    fail("narrow: {} elements from {} are out of range for dimension {} of {}", length, start, dim, shape());
  }
  return length == size ? *this : call(Slice{position, first, length, 1}, *this);
}

Tensor Tensor::select(int dim, std::int64_t index) const {
  const std::int64_t size = shape()[existing_dim("select", dim, shape())];
  if (index < -size || index >= size)
    fail("select: index {} is out of range for dimension {} of {}", index, dim, shape());
  return narrow(dim, index, 1).squeeze(dim);
}

Tensor detach(const Tensor& x) { return make_view(x, x.shape(), x.strides()); }

}  // namespace reel
