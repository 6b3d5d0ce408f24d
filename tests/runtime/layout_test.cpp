#include <reel/internal/layout.h>

#include <random>

#include "support/testing.h"

namespace reel {
namespace {

/// The memory offset of each element, in logical order.
std::vector<std::int64_t> offsets_of(const Shape& shape, const Strides& strides) {
  std::vector<std::int64_t> offsets(numel(shape));
  for (std::size_t element = 0; element < offsets.size(); ++element) {
    auto rest = static_cast<std::int64_t>(element);
    for (std::size_t dim = shape.size(); dim-- > 0; rest /= shape[dim])
      offsets[element] += rest % shape[dim] * strides[dim];
  }
  return offsets;
}

/// The only strides that could give `offsets` the shape: each is the offset of the first step along its dimension.
Strides only_candidate(const Shape& shape, const std::vector<std::int64_t>& offsets) {
  Strides strides = dense_strides(shape);
  for (std::size_t dim = 0; dim < shape.size(); ++dim) strides[dim] = shape[dim] > 1 ? offsets[strides[dim]] : 0;
  return strides;
}

TEST_CASE("a reshape is a view exactly when some strides give the same elements") {
  std::mt19937 random(3);
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  int views = 0;
  for (int round = 0; round < 3000; ++round) {
    TensorSpec spec;
    for (std::int64_t rank = below(5); rank > 0; --rank) spec.shape.push_back(1 + below(4));
    spec.strides = dense_strides(spec.shape);
    const std::int64_t odd_stride = below(9);
    if (!spec.shape.empty() && below(4) > 0) spec.strides[random() % spec.shape.size()] = odd_stride;

    Shape shape;
    std::int64_t rest = numel(spec.shape);
    for (int dim = 0; dim < 3; ++dim) {
      const std::int64_t size = 1 + below(6);
      if (rest % size != 0) continue;
      shape.push_back(size);
      rest /= size;
    }
    shape.insert(random() % (shape.size() + 1), rest);

    const std::vector<std::int64_t> offsets = offsets_of(spec.shape, spec.strides);
    const std::optional<Strides> strides = view_strides(spec, shape);
    REQUIRE(strides.has_value() == (offsets_of(shape, only_candidate(shape, offsets)) == offsets));
    if (strides) REQUIRE(offsets_of(shape, *strides) == offsets);
    views += strides ? 1 : 0;
  }
  CHECK(views > 1000);
  CHECK(views < 2900);
}

}  // namespace
}  // namespace reel
