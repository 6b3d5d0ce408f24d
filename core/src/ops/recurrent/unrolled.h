#pragma once

#include "ops/recurrent/network.h"

namespace reel::ops {

/// Runs `x` [steps, batch, inputs] step by step in ordinary ops, which tapes can differentiate to any order.
/// `valid`, if defined, is bool [steps, batch, 1]; where it is false, a sequence's state stays as it is.
LstmResult run_unrolled(const Network& network, std::span<const RnnWeights> weights, const Tensor& x,
                        const LstmState& state, double dropout, const Tensor& valid);

}  // namespace reel::ops
