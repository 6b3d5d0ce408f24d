#include "cpu/kernels.h"

namespace reel::cpu {

KernelPtr ctc_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cpu
