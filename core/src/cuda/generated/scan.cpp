#include "cuda/generated/kernel.h"

namespace reel::cuda {

GeneratedKernelPtr scan_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cuda
