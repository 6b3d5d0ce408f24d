#pragma once

#include <string>

#include "cuda/generated/kernel.h"
#include "ops/norm.h"

namespace reel::cuda {

// Both are for data that has elements, and return null where the decomposition does better.
/// Layer and RMS norm, forward and backward.
GeneratedKernelPtr row_norm_kernel(const Instruction& instruction, const ops::Norm& op);
/// Group, instance and batch norm, forward and backward, and batch norm's inference.
GeneratedKernelPtr channel_norm_kernel(const Instruction& instruction, const ops::Norm& op);

/// The first three arguments of both kernels' templates: the types of the data, the statistics and the parameters.
std::string norm_types(const Instruction& instruction);

}  // namespace reel::cuda
