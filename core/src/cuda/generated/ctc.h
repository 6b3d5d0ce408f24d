#pragma once

#include <functional>

#include "cuda/generated/kernel.h"

namespace reel::cuda {

/// What a library's CTC reads and writes on the device: f32 logits [T, N, C] and their gradient, concatenated i32
/// labels with blank 0, and their lengths and costs [N].
struct CtcExchange {
  void* logits;
  int* labels;
  int* label_lengths;
  int* input_lengths;
  void* costs;
  void* gradient;
  void* workspace;
};

struct LibraryCtc {
  std::string name;
  std::int64_t workspace_bytes = 0;
  std::function<void(const CtcExchange&)> launch;
};

/// The kernel of an `ops::Ctc` in which `library` solves every sample that it safely can, and Reel the others.
GeneratedKernelPtr ctc_kernel_around(const Instruction& instruction, LibraryCtc library);

}  // namespace reel::cuda
