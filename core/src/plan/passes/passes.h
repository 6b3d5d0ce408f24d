#pragma once

#include <string_view>

#include "plan/program.h"

// Each pass leaves a program that means the same, up to rounding.
namespace reel::plan {

/// Runs the passes that are enabled.
void optimize(Program& program);

/// Whether REEL_PASSES leaves a pass on. It lists those to turn off, as in "-fuse,-overlap", or is "none".
bool is_enabled(std::string_view pass);

void drop_dead_work(Program& program);
void drop_repeats(Program& program);
/// Puts their decompositions in the place of the ops that then fuse with their neighbours.
void spell_out(Program& program);
/// Moves to the prologue what depends on a model's state alone. An optimizer's kernel then keeps casts up to date.
void keep_derived_state(Program& program);
/// Has updates read gradients as they are made, without a cast, and joins updates of one kind in one launch.
void streamline_updates(Program& program);
/// Joins formulas and reductions into loops that keep their intermediate values out of memory.
void fuse(Program& program);
/// Lets what is not needed soon run beside what follows it.
void overlap(Program& program);

}  // namespace reel::plan
