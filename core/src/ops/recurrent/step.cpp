#include "ops/recurrent/step.h"

#include <reel/core/matmul.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include "ops/recurrent/gates.h"

namespace reel {

using ops::Cell;

LstmState ops::step(Cell cell, const Tensor& from_input, const LstmState& state, const RnnWeights& weights) {
  const Tensor from_h = linear(state.h, weights.weight_hh, weights.bias_hh);
  if (cell == Cell::tanh) return {map({"rnn_tanh_cell"}, [](X a, X b) { return tanh(a + b); }, from_input, from_h)};
  if (cell == Cell::relu) {
    return {map({"rnn_relu_cell"}, [](X a, X b) { return where(a + b <= 0, 0, a + b); }, from_input, from_h)};
  }
  if (cell == Cell::gru) return {call(Gates{cell}, from_input, from_h, state.h)};
  const Results next = apply(Gates{cell}, std::array{from_input, from_h, state.c});
  return {weights.weight_hr.defined() ? linear(next[0], weights.weight_hr) : next[0], next[1]};
}

LstmState ops::completed(const Network& network, const LstmState& state, const Shape& leading,
                         const TensorOptions& options) {
  const auto complete = [&](const Tensor& values, std::int64_t size) {
    Shape shape = leading;
    shape.push_back(size);
    return values.defined() ? values.to(*options.dtype) : zeros(shape, options);
  };
  return {complete(state.h, network.outputs()),
          network.cell == Cell::lstm ? complete(state.c, network.hidden) : Tensor{}};
}

namespace {

LstmState run_cell(const char* op, Cell cell, const Tensor& x, const LstmState& state, const RnnWeights& weights) {
  require_floating(op, "input", x);
  if (x.dim() != 1 && x.dim() != 2) fail("{}: input {} must be [batch, features] or [features]", op, x.shape());
  const auto network = ops::Network::of(op, cell, x, {&weights, 1}, false);
  const Shape leading = x.dim() == 2 ? Shape{x.size(0)} : Shape{};
  network.check_state(op, state, leading, x);
  return ops::step(cell, linear(x, weights.weight_ih, weights.bias_ih),
                   ops::completed(network, state, leading, {network.dtype, x.device()}), weights);
}

}  // namespace

Tensor rnn_tanh_cell(const Tensor& x, const Tensor& h, const RnnWeights& weights) {
  return run_cell("rnn_tanh_cell", Cell::tanh, x, {h}, weights).h;
}

Tensor rnn_relu_cell(const Tensor& x, const Tensor& h, const RnnWeights& weights) {
  return run_cell("rnn_relu_cell", Cell::relu, x, {h}, weights).h;
}

Tensor gru_cell(const Tensor& x, const Tensor& h, const RnnWeights& weights) {
  return run_cell("gru_cell", Cell::gru, x, {h}, weights).h;
}

LstmState lstm_cell(const Tensor& x, const LstmState& state, const RnnWeights& weights) {
  return run_cell("lstm_cell", Cell::lstm, x, state, weights);
}

}  // namespace reel
