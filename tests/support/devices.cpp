#include "support/devices.h"

#include <reel/core/error.h>
#include <reel/core/random.h>
#include <reel/core/settings.h>

namespace reel::testing {

bool has_gpu() noexcept {
  try {
    return cuda_available();
  } catch (const Error&) {
    return true;
  }
}

void run_on(Device device, void (*body)()) {
  const DeviceScope scope{device};
  manual_seed(0);
  try {
    body();
    synchronize();
  } catch (...) {
    discard_device_errors();
    // The body did not get to undo its settings.
    set_deterministic(false);
    set_allow_tf32(false);
    throw;
  }
}

void discard_device_errors() {
  try {
    synchronize();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller is reporting a failure already.
  }
}

}  // namespace reel::testing
