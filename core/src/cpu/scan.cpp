#include "cpu/kernels.h"

namespace reel::cpu {

KernelPtr scan_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cpu
