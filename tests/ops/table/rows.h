#pragma once

#include <reel/core.h>

#include "ops/table/op_case.h"

/// The function of a row: an expression in its inputs a to h.
#define FN(...)                                                        \
  [](const Arguments& arguments) -> Tensor {                           \
    [[maybe_unused]] const auto& [a, b, c, d, e, f, g, h] = arguments; \
    return __VA_ARGS__;                                                \
  }

namespace reel::testing {

inline Input real(const Shape& shape) { return {.shape = shape}; }
inline Input positive(const Shape& shape) { return {.shape = shape, .domain = Domain::positive}; }
inline Input nonzero(const Shape& shape) { return {.shape = shape, .domain = Domain::nonzero}; }
inline Input mask(const Shape& shape) { return {.shape = shape, .domain = Domain::mask, .differentiable = false}; }
inline Input below(std::int64_t limit, const Shape& shape) {
  return {.shape = shape, .domain = Domain::index, .limit = limit, .differentiable = false};
}
inline Input constant(Input input) {
  input.differentiable = false;
  return input;
}

#define REEL_DECLARE_CASES(family, ...) std::vector<OpCase> family##_cases();
REEL_FAMILIES(REEL_DECLARE_CASES)
#undef REEL_DECLARE_CASES

}  // namespace reel::testing
