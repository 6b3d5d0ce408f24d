#pragma once

#include <reel/internal/formula.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "ops/reduce.h"
#include "runtime/instruction.h"

namespace reel::cuda {

/// How a formula's variable or result is tied to one of the operands of a `Cursor`, from cuda/device/cursor.cuh.
struct Port {
  std::size_t operand;
  DType dtype;
  std::string_view step;

  /// `moves` says that the lanes are different elements, and `is_packed` that those are an aligned pack.
  static Port of(std::size_t index, const Access& operand, bool moves, bool is_packed);
};

/// The call of `run` with a function that applies `formula` at a cursor: it loads every variable, computes lane by
/// lane, stores the results that have ports, and returns them all.
std::string run_formula(const expr::Formula& formula, DType compute, std::int64_t width,
                        std::span<const Port> variables, std::span<const Port> results);

/// Statements that define `v0`, `v1` and so on, of type `T`, for the lines of `formula`. `variable` gives the source
/// of a variable's value, and `is_shared` says whether neighbouring threads have the same one.
std::string formula_lines(const expr::Formula& formula, DType compute,
                          const std::function<std::string(std::size_t)>& variable,
                          const std::function<bool(std::size_t)>& is_shared);

/// The type in kernels/reducers.h that reduces values of `dtype`.
std::string reducer_type(ops::Reducer reducer, DType dtype);
/// No reducer's state is larger.
constexpr std::int64_t kPartialBytes = 24;

}  // namespace reel::cuda
