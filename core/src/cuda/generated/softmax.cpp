#include "cuda/generated/kernel.h"

namespace reel::cuda {

GeneratedKernelPtr softmax_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cuda
