#pragma once

#include "plan/recording.h"

namespace reel::plan {

/// Runs a sealed recording op by op, holding each temporary no longer than an eager run would.
void interpret(const Recording& recording);

}  // namespace reel::plan
