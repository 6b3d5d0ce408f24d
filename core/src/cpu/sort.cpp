#include "cpu/kernels.h"

namespace reel::cpu {

KernelPtr sort_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cpu
