#include "ops/pooling.h"

#include <reel/core/indexing.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>

#include "ops/images.h"

namespace reel::ops {
namespace {

using Mode = Pooling::Mode;

const char* name_of(const Pooling& pooling, bool backward) {
  static constexpr std::array kNames{
      REEL_NAMES_BY_RANK("max_pool", ""),        REEL_NAMES_BY_RANK("max_pool", "_backward"),
      REEL_NAMES_BY_RANK("avg_pool", ""),        REEL_NAMES_BY_RANK("avg_pool", "_backward"),
      REEL_NAMES_BY_RANK("stochastic_pool", ""), REEL_NAMES_BY_RANK("stochastic_pool", "_backward")};
  const std::size_t kind = pooling.mode == Mode::sample ? 2 : static_cast<std::size_t>(pooling.averages());
  return kNames[2 * kind + (backward ? 1 : 0)][pooling.window.rank - 1];
}

}  // namespace

const char* Pool::name() const { return name_of(pooling, false); }

ResultSpecs Pool::infer(Inputs inputs) const {
  ResultSpecs specs{resized(inputs[0].spec(), count)};
  if (pooling.has_indices()) specs.push_back(image_spec(specs[0].shape, DType::i64, specs[0].device));
  return specs;
}

Saved Pool::saves(Positions /*needed*/) const {
  if (pooling.averages()) return {};
  return pooling.has_indices() ? Saved{.results = {1}} : Saved{{0}, {0}};
}

void Pool::vjp(Backward& pass) const {
  const PoolBackward op{pooling, extents_of(pass.input_spec(0).shape, count.size())};
  const Tensor dy = pass.gradient(0).channels_last();
  if (pooling.averages()) {
    pass.give(0, call(op, dy));
  } else {
    pass.give(0, pooling.has_indices() ? call(op, dy, pass.result(1)) : call(op, dy, pass.input(0), pass.result(0)));
  }
}

const char* PoolBackward::name() const { return name_of(pooling, true); }

ResultSpecs PoolBackward::infer(Inputs inputs) const { return {resized(inputs[0].spec(), image)}; }

Saved PoolBackward::saves(Positions needed) const {
  return pooling.averages() || !needed.has(0) ? Saved{} : Saved{.inputs = {1}};
}

// It is linear in dy, and constant in the others wherever it is continuous.
void PoolBackward::vjp(Backward& pass) const {
  if (!pass.needs(0)) return;
  const Shape& pooled = pass.input_spec(0).shape;
  Pool forward{pooling, extents_of(pooled, image.size())};
  if (pooling.averages()) {
    pass.give(0, call(forward, pass.gradient(0).channels_last()));
    return;
  }
  forward.pooling.mode = Mode::max_with_indices;
  const Tensor indices = pooling.has_indices() ? pass.input(1) : apply(forward, std::array{detach(pass.input(1))})[1];
  pass.give(0, gather(pass.gradient(0).flatten(2), 2, indices.flatten(2)).view(pooled));
}

}  // namespace reel::ops
