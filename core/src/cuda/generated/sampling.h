#pragma once

#include "cuda/generated/kernel.h"

// The parts of `sampling_kernel`.
namespace reel::cuda {

GeneratedKernelPtr resample_kernel(const Instruction& instruction);
GeneratedKernelPtr affine_grid_kernel(const Instruction& instruction);
/// Null for any op but the three of `grid_sample`.
GeneratedKernelPtr grid_sample_kernel(const Instruction& instruction);
/// From the contiguous `grid` to a copy in which no coordinate is far from the image.
GeneratedKernelPtr bounded_grid_kernel(const Access& grid);

/// Whether all of dimension `dim` of `operand` can move in the widest packs.
bool packs_along(const Access& operand, std::size_t dim);

/// Adds a struct that the host and the device share, all of whose members are eight bytes wide.
template <class Shared>
void add_words(Fields& fields, const Shared& shared) {
  for (const std::int64_t word : std::bit_cast<std::array<std::int64_t, sizeof(Shared) / 8>>(shared)) fields.add(word);
}

}  // namespace reel::cuda
