#include "ops/pad.h"

#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

namespace reel {
namespace {

struct Pad {
  std::array<Placement, 2> placements;
  std::size_t count;

  static const char* name() { return "pad"; }

  [[nodiscard]] ResultSpecs infer(Inputs inputs) const {
    const TensorSpec& x = inputs[0].spec();
    Shape shape = x.shape;
    for (const Placement& placement : std::span(placements).first(count)) shape[placement.dim] = placement.size;
    return {dense_spec(shape, x.dtype, x.device, DimOrder::of(x))};
  }

  /// The part of `padded` that holds a tensor of `shape`.
  [[nodiscard]] Tensor interior(Tensor padded, const Shape& shape) const {
    for (const auto& [dim, start, step, size] : std::span(placements).first(count)) {
      padded = padded.slice(static_cast<int>(dim), start, start + shape[dim] * step, step);
    }
    return padded;
  }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const Tensor padded = new_tensor(infer(inputs)[0]);
    padded.copy_(inputs[1]);
    interior(padded, inputs[0].shape()).copy_(inputs[0]);
    return {padded};
  }

  void vjp(Backward& pass) const { pass.give(0, interior(pass.gradient(0), pass.input_spec(0).shape)); }
};

}  // namespace

Tensor ops::pad(const Tensor& x, const Placement& placement, Scalar fill) {
  return call(Pad{{placement}, 1}, x, number(fill));
}

Tensor ops::pad(const Tensor& x, const Placement& first, const Placement& second, Scalar fill) {
  return call(Pad{{first, second}, 2}, x, number(fill));
}

Tensor pad(const Tensor& x, const Dims& amounts, Scalar value) {
  if (amounts.size() % 2 != 0 || amounts.size() / 2 > x.shape().size()) {
    fail("pad: the amounts {} must be pairs, at most one for each dimension of {}", amounts, x.shape());
  }
  // A negative amount crops.
  Tensor result = x;
  std::vector<Placement> placements;
  for (std::size_t pair = 0; pair < amounts.size() / 2; ++pair) {
    const std::size_t dim = x.shape().size() - 1 - pair;
    const std::int64_t before = amounts[2 * pair];
    const std::int64_t after = amounts[2 * pair + 1];
    const std::int64_t size = x.shape()[dim];
    if (before < -size || after < -size || size + std::min<std::int64_t>(before, 0) + after < 0) {
      fail("pad: the amounts {} crop away more than all of {}", amounts, x.shape());
    }
    check_shape("pad", {std::max({before, after, std::int64_t{0}})});
    result = result.slice(static_cast<int>(dim), std::max<std::int64_t>(-before, 0), size + after);
    if (before > 0 || after > 0)
      placements.push_back({dim, std::max<std::int64_t>(before, 0), 1, size + before + after});
  }
  for (std::size_t i = 0; i + 1 < placements.size(); i += 2) {
    result = ops::pad(result, placements[i], placements[i + 1], value);
  }
  if (placements.size() % 2 == 1) result = ops::pad(result, placements.back(), value);
  return placements.empty() ? result.clone() : result;
}

}  // namespace reel
