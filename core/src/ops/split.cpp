#include <reel/core/split.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

namespace reel {
namespace {

std::int64_t length_of(const char* op, const Tensor& x, int dim) {
  if (x.dim() == 0) fail("{}: the tensor has no dimensions", op);
  return x.shape()[wrap_dim(op, dim, x.shape())];
}

}  // namespace

std::vector<Tensor> split(const Tensor& x, std::int64_t size, int dim) {
  const std::int64_t length = length_of("split", x, dim);
  if (size < (length == 0 ? 0 : 1)) fail("split: the size of the parts is {}, but must be positive", size);
  if (size >= length) return {x};
  std::vector<std::int64_t> sizes(length / size, size);
  if (length % size != 0) sizes.push_back(length % size);
  return split(x, sizes, dim);
}

std::vector<Tensor> split(const Tensor& x, const std::vector<std::int64_t>& sizes, int dim) {
  const std::int64_t length = length_of("split", x, dim);
  std::vector<Tensor> parts;
  parts.reserve(sizes.size());
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    if (size < 0) fail("split: size {} is negative", size);
    if (size > length - start) fail("split: the sizes add up to more than dimension {} of {}", dim, x.shape());
    parts.push_back(x.narrow(dim, start, size));
    start += size;
  }
  if (start != length) fail("split: the sizes add up to {}, less than dimension {} of {}", start, dim, x.shape());
  return parts;
}

std::vector<Tensor> chunk(const Tensor& x, std::int64_t chunks, int dim) {
  const std::int64_t length = length_of("chunk", x, dim);
  if (chunks < 1) fail("chunk: the number of chunks is {}, but must be positive", chunks);
  if (length == 0) return std::vector<Tensor>(chunks, x);
  return split(x, ceil_div(length, std::min(chunks, length)), dim);
}

std::vector<Tensor> unbind(const Tensor& x, int dim) {
  std::vector<Tensor> parts(length_of("unbind", x, dim));
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = x.select(dim, static_cast<std::int64_t>(i));
  return parts;
}

}  // namespace reel
