#include "cuda/generated/kernel.h"

namespace reel::cuda {

GeneratedKernelPtr dropout_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cuda
