#pragma once

#include <reel/core/profile.h>

#include "runtime/kernel.h"

namespace reel::plan {

/// What a profile says of `kernel`, but for its time.
Profile::Kernel describe_work(const Instruction& instruction, const Kernel& kernel);

}  // namespace reel::plan
