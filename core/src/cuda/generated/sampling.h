#pragma once

#include "cuda/generated/kernel.h"

// The parts of `sampling_kernel`.
namespace reel::cuda {

GeneratedKernelPtr resample_kernel(const Instruction& instruction);

/// Whether all of dimension `dim` of `operand` can move in the widest packs.
bool packs_along(const Access& operand, std::size_t dim);

/// Adds a struct that the host and the device share, all of whose members are eight bytes wide.
template <class Shared>
void add_words(Fields& fields, const Shared& shared) {
  for (const std::int64_t word : std::bit_cast<std::array<std::int64_t, sizeof(Shared) / 8>>(shared)) fields.add(word);
}

}  // namespace reel::cuda
