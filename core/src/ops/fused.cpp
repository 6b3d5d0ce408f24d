#include "ops/fused.h"

#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/internal/apply.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <map>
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

/// Runs a region in ordinary ops. Neighbouring formulas become one wherever no rounding lies between them.
class StepRunner {
 public:
  StepRunner(const Fused& op, Inputs inputs, Inputs targets)
      : op_(op), steps_(op.region->steps), targets_(targets), values_(inputs.begin(), inputs.end()) {}

  void run() {
    for (std::size_t first = 0, end = 1; first < steps_.size(); first = end++) {
      const Region::Step& step = steps_[first];
      std::vector<Tensor> arguments;
      arguments.reserve(step.arguments.size());
      for (const std::size_t value : step.arguments) arguments.push_back(values_[value]);
      if (step.reducer) {
        take(reduced(op_, step, arguments));
      } else if (step.formula == nullptr) {
        take(apply(Generate{op_.shape, element::Sequence::uniform, step.results[0], targets_[0].device()}, arguments));
      } else if (step.updates_state) {
        const Inputs state = Inputs(arguments).last(step.results.size());
        for_each(*step.formula, {.shared = Inputs(arguments).first(arguments.size() - state.size()), .targets = state});
        values_.insert(values_.end(), state.begin(), state.end());
      } else {
        while (end < steps_.size() && can_join(steps_[end - 1], steps_[end])) ++end;
        run_formulas(first, end);
      }
    }
  }

 private:
  static bool can_join(const Region::Step& last, const Region::Step& next) {
    return next.formula != nullptr && !next.reducer && !next.updates_state && next.level == last.level &&
           next.compute == DType::f32 && last.compute == DType::f32 &&
           std::ranges::count(last.results, DType::f32) == std::ssize(last.results);
  }

  /// Undefined unless the next value is stored.
  [[nodiscard]] Tensor next_target() const {
    const auto found = std::ranges::find(op_.region->stored, values_.size());
    return found != op_.region->stored.end() ? targets_[found - op_.region->stored.begin()] : Tensor();
  }

  void take(const Results& results) {
    for (const Tensor& result : results) {
      if (const Tensor target = next_target(); target.defined()) target.copy_(result);
      values_.push_back(result);
    }
  }

  void run_formulas(std::size_t first, std::size_t end) {
    std::map<std::size_t, expr::Expr> terms;
    std::vector<expr::Expr> variables;
    std::vector<expr::Expr> results;
    std::vector<Tensor> sources;
    std::vector<Tensor> written;
    for (const Region::Step& step : steps_.subspan(first, end - first)) {
      std::vector<expr::Expr> arguments;
      for (const std::size_t value : step.arguments) {
        if (!terms.contains(value)) {
          terms[value] = variables.emplace_back(expr::Expr::variable());
          sources.push_back(values_[value]);
        }
        arguments.push_back(terms[value]);
      }
      const std::vector<expr::Expr> made = step.formula->applied_to(arguments);
      for (std::size_t i = 0; i < made.size(); ++i) {
        const auto reads_it = [&](const Region::Step& later) {
          return std::ranges::count(later.arguments, values_.size()) > 0;
        };
        Tensor place = next_target();
        if (!place.defined() && std::ranges::any_of(steps_.subspan(end), reads_it)) {
          place = new_tensor(dense_spec(op_.shape_at(step.level), step.results[i], targets_[0].device()));
        }
        if (place.defined()) {
          results.push_back(made[i]);
          written.push_back(place);
        }
        terms[values_.size()] = made[i];
        values_.push_back(place);
      }
    }
    const expr::Typing typing = is_floating(steps_[first].compute) ? expr::Typing::floating : expr::Typing::promoted;
    if (!written.empty())
      apply(Map::in_place_of(expr::interned({"formulas", typing}, variables, results)), sources, written);
  }

  const Fused& op_;
  std::span<const Region::Step> steps_;
  Inputs targets_;
  /// Undefined for those that never reach memory.
  std::vector<Tensor> values_;
};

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

bool Region::is_bit_mask(std::size_t operand) const { return std::ranges::count(bit_masks, operand) > 0; }

Shape Fused::shape_at(Level level) const {
  Shape result = level == Level::column ? Shape::filled(shape.size(), 1) : shape;
  result.back() = level == Level::row ? 1 : shape.back();
  return result;
}

Results Fused::decompose(Inputs inputs, Inputs targets) const {
  std::vector<Tensor> operands(inputs.begin(), inputs.end());
  operands.insert(operands.end(), targets.begin(), targets.end());
  const Device device = targets[0].device();
  const Tensor bit_values = region->bit_masks.empty() ? Tensor() : exp2(arange(kBitsInByte, {.device = device}));
  for (const std::size_t mask : region->bit_masks) {
    const auto is_set = [](X byte, X bit) { return bit_and(byte, bit) != 0; };
    operands[mask] =
        mask < inputs.size()
            ? map_to(DType::boolean, {"unpack_bits"}, is_set, inputs[mask].unsqueeze(-1), bit_values).reshape(shape)
            : new_tensor(dense_spec(shape, DType::boolean, device));
  }
  StepRunner(*this, Inputs(operands).first(inputs.size()), Inputs(operands).subspan(inputs.size())).run();
  for (const std::size_t mask : region->bit_masks) {
    if (mask < inputs.size()) continue;
    targets[mask - inputs.size()].copy_(sum(operands[mask].unflatten(-1, {-1, kBitsInByte}) * bit_values, -1));
  }
  return {};
}

}  // namespace reel::ops
