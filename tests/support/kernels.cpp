#include "support/kernels.h"

#include "runtime/kernel.h"

namespace reel::testing {

std::set<std::string> kernels_launched_by(const std::function<void()>& step) {
  const VendorKernels vendor;
  step();
  const KernelTrace trace;
  step();
  return {trace.names().begin(), trace.names().end()};
}

}  // namespace reel::testing
