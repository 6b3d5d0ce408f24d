#include "ops/fused.h"

#include <reel/internal/apply.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "ops/generate.h"
#include "ops/map.h"

namespace reel::ops {
namespace {

using Level = Region::Level;

Results reduced(const Fused& op, const Region::Step& step, std::vector<Tensor> arguments) {
  const auto columns = static_cast<std::uint8_t>(1U << (op.shape.size() - 1));
  Tensor& first = *std::ranges::find_if_not(arguments, is_number);
  first = first.expand(op.shape);
  return apply(Reduce{.reducer = *step.reducer,
                      .dims = static_cast<std::uint8_t>(step.level == Level::row ? columns : columns - 1),
                      .keepdim = true,
                      .dtype = step.results[0],
                      .correction = step.correction,
                      .formula = step.formula == &identity() ? nullptr : step.formula},
               arguments);
}

}  // namespace

const Region* Region::interned(Region region) {
  struct Known {
    std::mutex mutex;
    std::set<Region> regions;
  };
  static auto* const kKnown = new Known;
  const std::scoped_lock lock(kKnown->mutex);
  return &*kKnown->regions.insert(std::move(region)).first;
}

bool Region::reduces_to(Level level) const {
  return std::ranges::any_of(steps, [&](const Step& step) { return step.reducer && step.level == level; });
}

Shape Fused::shape_at(Level level) const {
  Shape result = level == Level::column ? Shape::filled(shape.size(), 1) : shape;
  result.back() = level == Level::row ? 1 : shape.back();
  return result;
}

Results Fused::decompose(Inputs inputs, Inputs targets) const {
  const Device device = targets[0].device();
  std::vector<Tensor> values(inputs.begin(), inputs.end());
  for (const Region::Step& step : region->steps) {
    std::vector<Tensor> arguments;
    arguments.reserve(step.arguments.size());
    for (const std::size_t value : step.arguments) arguments.push_back(values[value]);
    Results made;
    if (step.reducer) {
      made = reduced(*this, step, arguments);
    } else if (step.formula == nullptr) {
      made = apply(Generate{shape, element::Sequence::uniform, step.results[0], device}, arguments);
    }

    const std::size_t first = values.size();
    for (const DType dtype : step.results) {
      const auto target =
          static_cast<std::size_t>(std::ranges::find(region->stored, values.size()) - region->stored.begin());
      if (made.empty()) {
        values.push_back(target < targets.size() ? targets[target]
                                                 : new_tensor(dense_spec(shape_at(step.level), dtype, device)));
      } else {
        values.push_back(made[values.size() - first]);
        if (target < targets.size()) targets[target].copy_(values.back());
      }
    }
    const Inputs results = Inputs(values).subspan(first);
    if (step.updates_state) {
      for_each(*step.formula,
               {.shared = Inputs(arguments).first(arguments.size() - results.size()), .targets = results});
    } else if (made.empty()) {
      apply(Map::in_place_of(*step.formula), arguments, results);
    }
  }
  return {};
}

}  // namespace reel::ops
