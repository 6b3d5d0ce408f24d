#pragma once

#include <reel/core/error.h>

namespace reel {

/// Names the op that produced a NaN, its operands and, in a backward pass, the op that was being differentiated.
class NanError : public Error {
 public:
  using Error::Error;
};

/// Makes the first op that produces a NaN throw a `NanError` from its own call. Every op then waits for the device,
/// under `compile` too. REEL_DETECT_NAN=1 turns it on from the start.
void set_detect_nan(bool enabled);
bool detects_nan();

}  // namespace reel
