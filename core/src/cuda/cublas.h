#pragma once

#include "runtime/kernel.h"

namespace reel::cuda {

/// `ops::Matmul` on cuBLASLt, or null where that has no kernel.
KernelPtr cublas_matmul(const Instruction& instruction, Effort effort);

}  // namespace reel::cuda
