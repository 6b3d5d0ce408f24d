#pragma once

#include <reel/core.h>

#include "ops/table/op_case.h"

/// The function of a row: an expression in its inputs a, b, c, d and e.
#define FN(...)                                               \
  [](const Arguments& arguments) -> Tensor {                  \
    [[maybe_unused]] const auto& [a, b, c, d, e] = arguments; \
    return __VA_ARGS__;                                       \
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

std::vector<OpCase> unary_cases();
std::vector<OpCase> binary_cases();
std::vector<OpCase> reduce_cases();
std::vector<OpCase> shape_cases();
std::vector<OpCase> matmul_cases();
std::vector<OpCase> conv_cases();
std::vector<OpCase> pool_cases();
std::vector<OpCase> norm_cases();
std::vector<OpCase> loss_cases();

}  // namespace reel::testing
