#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include "ops/rearrange.h"

namespace reel {
namespace {

/// Images stay channels-last. Any other order may be an accident of a dimension of size 1, as `stack` makes.
DimOrder order_of(const TensorSpec& first) {
  const DimOrder channels_last = DimOrder::channels_last(first.shape.size());
  const bool is_image =
      first.shape.size() == 4 && first.shape[1] > 1 && first.strides[1] == 1 && first.shape[2] * first.shape[3] > 1;
  return is_image ? channels_last : DimOrder::row_major();
}

}  // namespace

ResultSpecs ops::Cat::infer(Inputs inputs) const {
  const TensorSpec& first = inputs[0].spec();
  Shape shape = first.shape;
  DType dtype = first.dtype;
  for (const Tensor& part : inputs.subspan(1)) {
    Shape expected = first.shape;
    if (part.shape().size() == expected.size()) expected[dim] = part.size(dim);
    if (part.shape() != expected) {
      fail("cat: shapes {} and {} must match in every dimension but {}", first.shape, part.shape(), dim);
    }
    shape[dim] += part.size(dim);
    dtype = promote(dtype, part.dtype());
  }
  return {dense_spec(shape, dtype, first.device, order_of(first))};
}

Results ops::Cat::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor whole = new_tensor(infer(inputs)[0]);
  std::int64_t start = 0;
  for (const Tensor& part : inputs) {
    whole.narrow(dim, start, part.size(dim)).copy_(part);
    start += part.size(dim);
  }
  return {whole};
}

void ops::Cat::vjp(Backward& pass) const {
  std::int64_t start = 0;
  for (std::size_t i = 0; i < pass.input_count(); ++i) {
    const std::int64_t length = pass.input_spec(i).shape[dim];
    if (pass.needs(i)) pass.give(i, pass.gradient(0).narrow(dim, start, length));
    start += length;
  }
}

Tensor cat(const std::vector<Tensor>& tensors, int dim) {
  if (tensors.empty()) fail("cat: the list of tensors is empty");
  if (tensors[0].dim() == 0) fail("cat: the tensors have no dimensions: use stack");
  return apply(ops::Cat{static_cast<int>(wrap_dim("cat", dim, tensors[0].shape()))}, tensors)[0];
}

Tensor stack(const std::vector<Tensor>& tensors, int dim) {
  if (tensors.empty()) fail("stack: the list of tensors is empty");
  std::vector<Tensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (tensor.shape() != tensors[0].shape())
      fail("stack: shapes {} and {} differ", tensors[0].shape(), tensor.shape());
    parts.push_back(tensor.unsqueeze(dim));
  }
  return cat(parts, dim);
}

}  // namespace reel
