#include "ops/recurrent/unrolled.h"

#include <reel/core/dropout.h>
#include <reel/core/matmul.h>
#include <reel/core/pointwise.h>
#include <reel/core/shape.h>

#include "ops/recurrent/step.h"

namespace reel::ops {
namespace {

Tensor converted(const Tensor& x, DType dtype) { return x.defined() ? x.to(dtype) : x; }

RnnWeights converted(const RnnWeights& weights, DType dtype) {
  const auto& [ih, hh, bias_ih, bias_hh, hr] = weights;
  return {ih.to(dtype), hh.to(dtype), converted(bias_ih, dtype), converted(bias_hh, dtype), converted(hr, dtype)};
}

LstmResult sweep(Cell cell, const RnnWeights& weights, const Tensor& x, LstmState state, const Tensor& valid,
                 bool reverse) {
  const Tensor from_input = linear(x, weights.weight_ih, weights.bias_ih);
  std::vector<Tensor> outputs(x.size(0));
  for (std::int64_t done = 0; done < x.size(0); ++done) {
    const std::int64_t t = reverse ? x.size(0) - 1 - done : done;
    LstmState next = step(cell, from_input[t], state, weights);
    if (valid.defined()) {
      next.h = where(valid[t], next.h, state.h);
      if (next.c.defined()) next.c = where(valid[t], next.c, state.c);
    }
    state = std::move(next);
    outputs[t] = state.h;
  }
  return {stack(outputs), state};
}

}  // namespace

LstmResult run_unrolled(const Network& network, std::span<const RnnWeights> weights, const Tensor& x,
                        const LstmState& state, double dropout, const Tensor& valid) {
  // 16-bit types are rounded once, at the end. The CPU would otherwise widen the weights at every step.
  const DType wide = widened(network.dtype);
  const bool has_c = network.cell == Cell::lstm;
  const LstmState first = completed(network, state, {network.sweeps(), x.size(1)}, {wide, x.device()});
  std::vector<Tensor> last_h;
  std::vector<Tensor> last_c;
  Tensor input = x.to(wide);
  for (std::int64_t layer = 0; layer < network.layers; ++layer) {
    if (layer > 0) input = reel::dropout(input, dropout);
    std::vector<Tensor> outputs;
    for (std::int64_t direction = 0; direction < network.directions(); ++direction) {
      const std::int64_t i = layer * network.directions() + direction;
      const auto [output, last] = sweep(network.cell, converted(weights[i], wide), input,
                                        {first.h[i], has_c ? first.c[i] : Tensor{}}, valid, direction == 1);
      outputs.push_back(output);
      last_h.push_back(last.h);
      last_c.push_back(last.c);
    }
    input = network.bidirectional ? cat(outputs, 2) : outputs[0];
  }
  return {input.to(network.dtype),
          {stack(last_h).to(network.dtype), has_c ? stack(last_c).to(network.dtype) : Tensor{}}};
}

}  // namespace reel::ops
