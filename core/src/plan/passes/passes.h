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
/// Makes a batch norm in evaluation mode a part of the filters and the bias of the convolution before it.
void fold_norms(Program& program);
/// Has max pooling save a byte for each window, so that its backward pass need not read the input.
void save_pool_indices(Program& program);
/// Has the makers of a concatenation's parts write them in place.
void write_parts_in_place(Program& program);
/// Computes activations again in the backward pass, where that saves memory for the cost of one write.
void rematerialize(Program& program);
/// Joins products with their biases, residuals and activations.
void add_epilogues(Program& program);
void fold_scalings(Program& program);
/// Puts their decompositions in the place of the ops that then fuse with their neighbours.
void spell_out(Program& program);
/// Moves to the prologue what depends on a model's state alone. An optimizer's kernel then keeps casts up to date.
void keep_derived_state(Program& program);
/// Has updates read gradients as they are made, without a cast, and joins updates of one kind in one launch.
void streamline_updates(Program& program);
/// Gives large 16-bit products rows of whole vectors.
void pad_products(Program& program);
/// Updates weights as soon as their gradients are ready.
void update_early(Program& program);
/// Joins formulas and reductions into loops that keep their intermediate values out of memory.
void fuse(Program& program);
/// Lets what is not needed soon run beside what follows it.
void overlap(Program& program);

}  // namespace reel::plan
