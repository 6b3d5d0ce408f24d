#pragma once

#include "cuda/generated/kernel.h"

namespace reel::cuda {

/// To follow cuDNN's max pooling, which never returns -inf.
GeneratedKernelPtr max_pool_repair_kernel(const Instruction& instruction);

}  // namespace reel::cuda
