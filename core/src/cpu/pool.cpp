#include "cpu/kernels.h"

namespace reel::cpu {

KernelPtr pool_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cpu
