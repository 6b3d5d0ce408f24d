#pragma once

#include <reel/core/creation.h>

#include "ops/recurrent/network.h"

namespace reel::ops {

/// The state after one step. `from_input` is the input times `weight_ih`, plus `bias_ih`. Only an LSTM has a c.
LstmState step(Cell cell, const Tensor& from_input, const LstmState& state, const RnnWeights& weights);

/// `state` as `options` has it, with zeros [leading..., size] for what is undefined.
LstmState completed(const Network& network, const LstmState& state, const Shape& leading, const TensorOptions& options);

}  // namespace reel::ops
