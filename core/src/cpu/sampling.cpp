#include "cpu/sampling.h"

#include "cpu/kernels.h"
#include "ops/affine_grid.h"
#include "ops/resample.h"

namespace reel::cpu {

KernelPtr sampling_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::Resample>() != nullptr) return resample_kernel(instruction);
  if (instruction.op.as<ops::AffineGrid>() != nullptr) return affine_grid_kernel(instruction);
  return grid_sample_kernel(instruction);
}

}  // namespace reel::cpu
