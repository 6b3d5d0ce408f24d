#include "cuda/generated/sampling.h"

#include "ops/affine_grid.h"
#include "ops/rearrange.h"
#include "ops/resample.h"

namespace reel::cuda {

GeneratedKernelPtr sampling_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::Resample>() != nullptr || instruction.op.as<ops::Roll>() != nullptr)
    return resample_kernel(instruction);
  if (instruction.op.as<ops::AffineGrid>() != nullptr) return affine_grid_kernel(instruction);
  return grid_sample_kernel(instruction);
}

bool packs_along(const Access& operand, std::size_t dim) {
  const std::int64_t width = widest_pack(operand.dtype);
  Strides others = broadcast_strides(operand, operand.shape);
  const bool adjacent = std::exchange(others[dim], 0) == 1;
  return adjacent && operand.shape[dim] % width == 0 && packs_align(operand, others, width);
}

}  // namespace reel::cuda
