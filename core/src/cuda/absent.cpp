#include <reel/internal/fail.h>

#include "runtime/backend.h"

// Stands for the CUDA back end in a build without one.
namespace reel::cuda {

bool is_present() { return false; }

Backend& backend() {
  fail("cuda: this build of Reel has no CUDA back end: build it where the CUDA Toolkit is installed");
}

}  // namespace reel::cuda
