#pragma once

#include <reel/core/tensor.h>

// Checks that run on the device. A `message` is a string literal that takes the bad value as {0} and the limit as {1}.
namespace reel {

/// `gather`, with the caller's own words for an index that is out of range.
Tensor gather_checked(const Tensor& x, int dim, const Tensor& index, const char* message);

/// Raises an error, as `gather` does, unless all the integer `values` lie in [0, limit).
void check_range(const Tensor& values, std::int64_t limit, const char* message);

}  // namespace reel
