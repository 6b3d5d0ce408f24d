#pragma once

#include "plan/program.h"
#include "runtime/kernel.h"

namespace reel::plan {

/// An op's decomposition as one kernel: it is recorded once, on stand-ins for the operands, and its temporaries
/// become the kernel's workspace. Eager runs and plans thus see only kernels.
KernelPtr prepare_decomposition(const Instruction& instruction, Effort effort);

/// The smaller ops that `instruction` is made of.
Program decomposed(const Instruction& instruction);

/// The same as a part of `program`, to which it adds the temporaries and constants that they need.
std::vector<Instruction> decomposed_into(Program& program, const Instruction& instruction);

}  // namespace reel::plan
