#pragma once

#include "cuda/generated/kernel.h"

namespace reel::cuda {

/// The channels must be a multiple of this.
constexpr std::int64_t kMomentColumns = 8;

/// For a `ConvWithMoments` whose variances and means hold sums of squares and sums: it turns those into the moments.
GeneratedKernelPtr moments_from_sums_kernel(const Instruction& instruction);

}  // namespace reel::cuda
