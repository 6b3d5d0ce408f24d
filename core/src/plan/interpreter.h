#pragma once

#include "plan/recording.h"

namespace reel::plan {

/// Runs a sealed recording op by op, holding each temporary no longer than an eager run would.
/// One of a function's first recordings has many new kernels, which are then compiled together.
void interpret(const Recording& recording, bool is_first);

}  // namespace reel::plan
