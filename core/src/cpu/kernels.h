#pragma once

#include "runtime/kernel.h"

namespace reel::cpu {

KernelPtr map_kernel(const Instruction& instruction);
KernelPtr reduce_kernel(const Instruction& instruction);
KernelPtr generate_kernel(const Instruction& instruction);
/// Null for what BLAS cannot do.
KernelPtr matmul_kernel(const Instruction& instruction);
// Each of these serves a group of ops, and returns null for any other.
KernelPtr indexing_kernel(const Instruction& instruction);
KernelPtr nonzero_kernel(const Instruction& instruction);
KernelPtr scan_kernel(const Instruction& instruction);
KernelPtr sort_kernel(const Instruction& instruction);
KernelPtr sampling_kernel(const Instruction& instruction);
KernelPtr ctc_kernel(const Instruction& instruction);
KernelPtr pool_kernel(const Instruction& instruction);
KernelPtr patch_kernel(const Instruction& instruction);

/// Keeps the first fault of this thread, until the back end is polled.
void note_fault(const element::Fault& fault);

}  // namespace reel::cpu
