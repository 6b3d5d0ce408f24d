#pragma once

#include <span>

#include "tape_record.h"

// Activation checkpointing. Within a stretch, the tape holds no tensor that it can derive from those that it does hold.
namespace reel {

/// The stretch that this thread's ops belong to, or 0.
std::uint64_t current_stretch();

/// Fills the edges that `stretch`, a run of the tape's nodes, left out, by running its ops again.
void recompute(TapeRecord& tape, std::span<const TapeRecord::Node> stretch);

}  // namespace reel
