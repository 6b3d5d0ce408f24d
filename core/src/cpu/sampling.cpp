#include "cpu/kernels.h"

namespace reel::cpu {

KernelPtr sampling_kernel(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cpu
