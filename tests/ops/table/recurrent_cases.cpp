#include "ops/table/rows.h"

// A sequence is [W, N, C], and the hidden size is K. Weights come as [gates, K, ...], since extents cannot be products.
namespace reel::testing {
namespace {

RnnWeights layer(const Tensor& ih, const Tensor& hh, const Tensor& bias_ih = {}, const Tensor& bias_hh = {},
                 const Tensor& hr = {}) {
  const auto rows = [](const Tensor& gates) { return gates.defined() ? gates.flatten(0, 1) : gates; };
  return {rows(ih), rows(hh), rows(bias_ih), rows(bias_hh), hr};
}

Tensor joined(const LstmState& state) { return cat({state.h.flatten(), state.c.flatten()}); }
Tensor joined(const RnnResult& result) { return cat({result.output.flatten(), result.h.flatten()}); }
Tensor joined(const LstmResult& result) { return cat({result.output.flatten(), joined(result.state)}); }

/// Two layers in two directions, from weights that are stacked by direction.
std::vector<RnnWeights> deep(const Tensor& first_ih, const Tensor& second_ih, const Tensor& hh, const Tensor& hr = {}) {
  std::vector<RnnWeights> sets;
  sets.reserve(4);
  for (int i = 0; i < 4; ++i) {
    sets.push_back(layer((i < 2 ? first_ih : second_ih)[i % 2] / 2, hh[i] / 2, {}, {}, hr.defined() ? hr[i] / 2 : hr));
  }
  return sets;
}

/// The inputs of one layer: x, h, and the weights.
std::vector<Input> layer_inputs(std::int64_t gates, const Shape& x, const Shape& h) {
  return {real(x), real(h), real({gates, K, C}), real({gates, K, K}), real({gates, K}), real({gates, K})};
}

std::vector<Input> with_c(std::vector<Input> inputs) {
  inputs.push_back(inputs[1]);
  return inputs;
}

}  // namespace

std::vector<OpCase> recurrent_cases() {
  const auto sequence = [](std::int64_t gates) { return layer_inputs(gates, {W, N, C}, {1, N, K}); };
  const auto step = [](std::int64_t gates) { return layer_inputs(gates, {N, C}, {N, K}); };
  return {
      {"rnn_tanh", FN(rnn_tanh(a, b, {layer(c, d, e, f)}).output), sequence(1), kTimed},
      {"rnn_relu", FN(joined(rnn_relu(a, b, {layer(c, d, e, f)}))), sequence(1)},
      {"gru", FN(gru(a, b, {layer(c, d, e, f)}).output), sequence(3), kTimed},
      {"lstm", FN(lstm(a, {b, g}, {layer(c, d, e, f)}).output), with_c(sequence(4)), kTimed},
      // Halved weights keep the gates from saturating, where 16 bits leave little of a gradient.
      {"lstm last state", FN(joined(lstm(a, {b, g}, {layer(c / 2, d / 2, e, f)}).state)), with_c(sequence(4))},
      {"gru unbatched", FN(joined(gru(a, b, {layer(c / 2, d / 2, e, f)}))), layer_inputs(3, {3, C}, {1, K})},
      {"rnn_tanh lengths", FN(joined(rnn_tanh(a, b, {layer(c, d, e, f)}, {.lengths = {2, 3, 1}}))),
       layer_inputs(1, {4, 3, C}, {1, 3, K})},
      {"gru deep batch first",
       FN(joined(gru(a, {}, deep(b, c, d), {.bidirectional = true, .batch_first = true}))),
       {real({N, 3, 2}), real({2, 3, 2, 2}), real({2, 3, 2, 4}), real({4, 3, 2, 2})}},
      {"lstm deep projected lengths",
       FN(joined(lstm(a, {f, g}, deep(b, c, d, e), {.bidirectional = true, .lengths = {2, 3}}))),
       {real({3, 2, 2}), real({2, 4, 2, 2}), real({2, 4, 2, 2}), real({4, 4, 2, 1}), real({4, 1, 2}), real({4, 2, 1}),
        real({4, 2, 2})}},

      {"rnn_tanh_cell", FN(rnn_tanh_cell(a, b, layer(c, d, e, f))), step(1), kTimed},
      {"rnn_relu_cell", FN(rnn_relu_cell(a, b, layer(c, d, e, f))), step(1)},
      {"gru_cell", FN(gru_cell(a, b, layer(c, d, e, f))), step(3), kTimed},
      {"lstm_cell", FN(lstm_cell(a, {b, g}, layer(c, d, e, f)).h), with_c(step(4)), kTimed},
      {"lstm_cell unbatched", FN(joined(lstm_cell(a, {b, g}, layer(c, d, e, f)))), with_c(layer_inputs(4, {C}, {K}))},
      {"gru_cell from zero", FN(gru_cell(a, {}, layer(b, c))), {real({N, C}), real({3, K, C}), real({3, K, K})}},
  };
}

}  // namespace reel::testing
