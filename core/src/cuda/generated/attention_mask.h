#pragma once

#include "cuda/generated/kernel.h"

namespace reel::cuda {

GeneratedKernelPtr attention_bias_kernel(const Instruction& instruction);

/// Takes the arguments of a 16-bit `Attention` with a bias, and corrects the results of the queries that see no key.
GeneratedKernelPtr blind_query_kernel(const Instruction& instruction);

}  // namespace reel::cuda
