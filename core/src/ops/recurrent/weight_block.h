#pragma once

#include "ops/recurrent/network.h"

namespace reel::ops {

/// All of a network's weights in one aligned tensor, which passes its gradient on to them.
struct WeightBlock {
  Tensor values;
  /// It may be wider than the one that was given. The extra units have zero weights, so they stay at zero.
  Network network;
};

/// A view if `weights` already lie as a block of the network's type, and otherwise a copy.
WeightBlock weight_block(const Network& network, std::span<const RnnWeights> weights);

}  // namespace reel::ops
