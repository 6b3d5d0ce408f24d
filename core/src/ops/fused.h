#pragma once

#include <reel/internal/formula.h>

#include <optional>
#include <string>
#include <vector>

#include "ops/reduce.h"

namespace reel::ops {

constexpr std::int64_t kBitsInByte = 8;

/// Formulas and reductions that run in one pass over a table of rows and columns. It knows types, but no sizes.
/// Its values are numbered: first the inputs, and then the results of each step.
struct Region {
  /// What a step has one value for.
  enum class Level : std::uint8_t {
    element,
    row,
    /// These are known only when all rows have been seen, so only steps at this level may read them.
    column,
  };

  struct Step {
    /// Null for uniform draws from 0 to 1, whose arguments are the seed and the number of the draw.
    const expr::Formula* formula = nullptr;
    DType compute = DType::f32;
    Level level = Level::element;
    std::vector<std::size_t> arguments{};
    /// Each result is rounded to its type, just as if it went through memory.
    std::vector<DType> results{};
    /// If set, the formula's results are terms, which it reduces to `level`.
    std::optional<Reducer> reducer{};
    DType accumulator = DType::f32;
    std::int64_t correction = 0;
    /// As in `Rows`. Its last arguments are the old values of its results.
    bool updates_state = false;

    friend auto operator<=>(const Step&, const Step&) = default;
  };

  std::string name;
  std::size_t input_count = 0;
  std::vector<Step> steps;
  /// For each target, the value that goes there.
  std::vector<std::size_t> stored;
  /// The operands that are truth values packed eight to a u8, lowest bit first. They have an eighth of the columns.
  std::vector<std::size_t> bit_masks{};

  /// Ops refer to a region by its address, so equal regions are one, and none is destroyed.
  static const Region* interned(Region region);

  [[nodiscard]] bool reduces_to(Level level) const;
  [[nodiscard]] bool is_bit_mask(std::size_t operand) const;

  friend auto operator<=>(const Region&, const Region&) = default;
};

/// A region over `shape`, whose last dimension is the columns. Only the planner makes these. Operands have the same
/// rank, with size 1 wherever they repeat, and a row's elements are neighbours. Draws are made in row-major order.
struct Fused {
  const Region* region;
  Shape shape;

  [[nodiscard]] const char* name() const { return region->name.c_str(); }
  static ResultSpecs infer(Inputs /*inputs*/) { return {}; }
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;

  [[nodiscard]] Shape shape_at(Region::Level level) const;
};

}  // namespace reel::ops
