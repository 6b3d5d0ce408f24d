#include "cpu/kernels.h"

namespace reel::cpu {

KernelPtr scatter_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cpu
