#include "cpu/sampling.h"

#include "cpu/kernels.h"
#include "ops/resample.h"

namespace reel::cpu {

KernelPtr sampling_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::Resample>() != nullptr) return resample_kernel(instruction);
  return nullptr;
}

}  // namespace reel::cpu
