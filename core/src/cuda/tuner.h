#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernel.h"

// Trying and timing kernels. All of it runs on scratch memory, so it leaves no trace in the user's tensors.
namespace reel::cuda {

struct Candidate {
  /// The same in every run.
  std::string name;
  /// Null if the candidate turns out not to apply.
  std::function<KernelPtr()> build;
  /// Multiplies its measured time.
  float handicap = 1;
};

/// Names `instruction` on this GPU, in the same way in every run.
std::string cache_key(const Instruction& instruction, std::string_view contest);

/// Whether the settings let the clock decide between kernels.
bool chooses_by_timing();

/// One of `candidates`, which are listed best guess first, or null if none applies. A winner is remembered on disk
/// under `contest`, which should name the library and its version.
KernelPtr choose_kernel(const Instruction& instruction, std::string_view contest,
                        const std::vector<Candidate>& candidates, Effort effort);

/// Launches `kernel` once, to see whether it throws. Some library calls have no other way to ask what they support.
void try_on_scratch(const Instruction& instruction, const Kernel& kernel);

/// A library's kernel for a product with an epilogue, or else the decomposition: where that is faster, where `library`
/// is null, and where it turns NaN into 0, as some ReLUs do.
KernelPtr checked_epilogue(const Instruction& instruction, const KernelPtr& library, std::string_view contest,
                           Effort effort);

}  // namespace reel::cuda
