#pragma once

#include <reel/internal/map.h>

// Checks that run on the device. A `message` is a string literal that takes the bad value as {0} and the limit as {1}.
namespace reel {

/// `gather`, with the caller's own words for an index that is out of range.
Tensor gather_checked(const Tensor& x, int dim, const Tensor& index, const char* message);

/// Raises an error, as `gather` does, unless all the integer `values` lie in [0, limit).
void check_range(const Tensor& values, std::int64_t limit, const char* message);

/// Raises `message` in the same way unless the formula's truth value is false for all the elements of `x`.
void check_none(const expr::Formula& is_invalid, const Tensor& x, const char* message);

/// As in `check_all(x, [](X a) { return a > 0; }, "...")`.
template <class Math>
void check_all(const Tensor& x, Math /*is_valid*/, const char* message) {
  check_none(expr::formula({"check"}, [](X value) { return !Math{}(value); }), x, message);
}

}  // namespace reel
