#pragma once

#include <reel/internal/op.h>

namespace reel {

/// Throws a `NanError` if `op`, which has just been applied, wrote a NaN.
void check_for_nan(const Op& op, Inputs inputs, Inputs targets, Inputs results);

}  // namespace reel
