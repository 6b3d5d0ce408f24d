#pragma once

#include <reel/autograd.h>
#include <reel/nn.h>

#include "support/testing.h"

namespace reel::testing {

/// A loss that every part of the result has a share in.
inline Tensor loss_of(const LstmResult& result) {
  const auto part = [](const Tensor& x) { return sum(sin(x.to(widened(x.dtype())) + 1)); };
  return part(result.output) + part(result.state.h) +
         (result.state.c.defined() ? part(result.state.c) : tensor(0).to(result.output.device()));
}

inline Tensor loss_of(const RnnResult& result) { return loss_of(LstmResult{result.output, {result.h}}); }

/// The gradients of `loss_of(layer(x, {}, lengths))` by `x` and every weight, end to end.
template <class Layer>
Tensor all_gradients(const Layer& layer, const Tensor& x, const nn::Lengths& lengths = {}) {
  Tape tape;
  tape.watch(x);
  LossScale scale{{.init_scale = 1}};
  const Gradients gradients = tape.backward(loss_of(layer(x, {}, lengths)), scale);
  std::vector<Tensor> parts{gradients[x].flatten()};
  for (const Tensor& weight : nn::parameters(layer)) parts.push_back(gradients[weight].flatten());
  return cat(parts);
}

}  // namespace reel::testing
