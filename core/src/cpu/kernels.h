#pragma once

#include "runtime/kernel.h"

namespace reel::cpu {

KernelPtr map_kernel(const Instruction& instruction);
KernelPtr reduce_kernel(const Instruction& instruction);
KernelPtr generate_kernel(const Instruction& instruction);
KernelPtr gather_kernel(const Instruction& instruction);
KernelPtr scatter_add_kernel(const Instruction& instruction);
/// Null for what BLAS cannot do.
KernelPtr matmul_kernel(const Instruction& instruction);

/// Keeps the first fault of this thread, until the back end is polled.
void note_fault(const element::Fault& fault);

}  // namespace reel::cpu
