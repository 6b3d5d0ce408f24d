#include "runtime/walk.h"

#include <algorithm>

namespace reel {

Walk Walk::over(const Shape& shape, std::span<const Strides> strides, std::optional<std::size_t> leader) {
  Walk walk;
  walk.count = numel(shape);
  walk.strides.resize(strides.size());
  if (walk.count == 0) return walk;

  std::vector<std::size_t> dims;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    if (shape[dim] > 1) dims.push_back(dim);
  }
  if (leader) std::ranges::sort(dims, {}, [&](std::size_t dim) { return std::pair(strides[*leader][dim], ~dim); });

  std::size_t loops = 0;
  for (const std::size_t dim : dims) {
    bool continues_loop = loops > 0;
    for (std::size_t i = 0; continues_loop && i < strides.size(); ++i) {
      continues_loop = strides[i][dim] == walk.strides[i][loops - 1] * walk.sizes[loops - 1];
    }
    if (!continues_loop) {
      for (std::size_t i = 0; i < strides.size(); ++i) walk.strides[i][loops] = strides[i][dim];
      ++loops;
    }
    walk.sizes[loops - 1] *= shape[dim];
  }
  walk.rank = std::max<std::size_t>(loops, 1);
  return walk;
}

Walk Walk::over(std::span<const Access> operands, std::size_t leader) {
  const Shape& shape = operands[leader].shape;
  std::vector<Strides> strides;
  strides.reserve(operands.size());
  for (const Access& operand : operands) strides.push_back(broadcast_strides(operand, shape));
  return over(shape, strides, leader);
}

}  // namespace reel
