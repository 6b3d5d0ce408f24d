#pragma once

#include <vector>

#include "plan/fusion/group.h"
#include "plan/passes/dataflow.h"

namespace reel::plan {

/// A launch to be: a group, or one instruction that does not fuse, whose group is then empty.
struct Launch {
  /// Its first instruction.
  std::size_t index = 0;
  Group group;
};

/// Shares out all of a program's instructions, and puts the launches in an order in which they may run.
std::vector<Launch> group_instructions(const Program& program, const Dataflow& flow);

/// Has groups compute cheap values again, wherever that moves fewer bytes than loading them.
void recompute_cheap_values(const Program& program, const Dataflow& flow, std::vector<Launch>& launches);

/// Where a group only compares a 16-bit value with a constant, as ReLU's gradient does, has the group that made the
/// value save the outcome in one bit.
void save_bit_masks(Program& program, const Dataflow& flow, std::vector<Launch>& launches);

}  // namespace reel::plan
