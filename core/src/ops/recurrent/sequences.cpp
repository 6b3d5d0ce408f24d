#include <reel/core/autocast.h>
#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include <algorithm>

#include "ops/pad.h"
#include "ops/recurrent/unrolled.h"
#include "ops/recurrent/vendor.h"

// The public ops over whole sequences. They bring every form of input to [steps, batch, features].
namespace reel {
namespace {

using ops::Cell;
using Lengths = std::span<const std::int64_t>;

void check_lengths(const char* op, Lengths lengths, const Shape& given, std::int64_t steps, std::int64_t batch) {
  if (steps == 0) fail("{}: input {} has no steps", op, given);
  if (!lengths.empty() && std::ssize(lengths) != batch) {
    fail("{}: got {} lengths, but input {} has {} sequences", op, lengths.size(), given, batch);
  }
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] >= 1 && lengths[i] <= steps) continue;
    fail("{}: length {} of sequence {} must be from 1 to the {} steps of input {}", op, lengths[i], i, steps, given);
  }
}

/// Bool [steps, batch, 1]: whether a step is part of its sequence.
Tensor valid_steps(Lengths lengths, std::int64_t steps, Device device) {
  const TensorOptions options{.device = device};
  return arange(steps, options).view({steps, 1, 1}) <
         from_host(lengths.data(), DType::i64, {std::ssize(lengths), 1}, options);
}

LstmResult run_padded(const ops::Network& network, std::span<const RnnWeights> weights, const Tensor& x,
                      const LstmState& state, double dropout, Lengths lengths) {
  const std::int64_t longest = lengths.empty() ? x.size(0) : std::ranges::max(lengths);
  if (std::ranges::count(lengths, longest) == std::ssize(lengths)) lengths = {};
  const Tensor valid = lengths.empty() ? Tensor{} : valid_steps(lengths, longest, x.device());
  // Padding may hold anything, and a NaN in it would reach the weights' gradients through a product with zero.
  const auto masked = [&](const Tensor& values) { return valid.defined() ? where(valid, values, 0) : values; };

  const Tensor input = masked(x.narrow(0, 0, longest));
  std::optional<LstmResult> result = ops::run_on_vendor(network, weights, input, state, dropout, lengths);
  if (!result) result = ops::run_unrolled(network, weights, input, state, dropout, valid);
  result->output = masked(result->output);
  if (longest < x.size(0)) result->output = ops::pad(result->output, {.dim = 0, .size = x.size(0)});
  return *result;
}

template <class Function>
LstmState each_part(const LstmState& state, const Function& function) {
  return {state.h.defined() ? function(state.h) : Tensor{}, state.c.defined() ? function(state.c) : Tensor{}};
}

LstmResult run(Cell cell, const Tensor& x, const LstmState& state, std::span<const RnnWeights> weights,
               const RecurrentOptions& options) {
  const char* op = name_of(cell);
  require_floating(op, "input", x);
  if (x.dim() != 2 && x.dim() != 3) {
    fail("{}: input {} must be [{}, features] or [steps, features]", op, x.shape(),
         options.batch_first ? "batch, steps" : "steps, batch");
  }
  if (!(options.dropout >= 0 && options.dropout <= 1)) {
    fail("{}: dropout is {}, but must be from 0 to 1", op, options.dropout);
  }
  const auto network = ops::Network::of(op, cell, x, weights, options.bidirectional);
  const bool batched = x.dim() == 3;
  const Tensor input = !batched ? x.unsqueeze(1) : options.batch_first ? x.transpose(0, 1) : x;
  network.check_state(op, state, batched ? Shape{network.sweeps(), input.size(1)} : Shape{network.sweeps()}, x);
  check_lengths(op, options.lengths, x.shape(), input.size(0), input.size(1));

  const Autocast off{DType::f32};  // The network's dtype has taken it into account.
  const LstmState first = batched ? state : each_part(state, [](const Tensor& part) { return part.unsqueeze(1); });
  const auto [output, last] =
      run_padded(network, weights, input, first, network.layers > 1 ? options.dropout : 0, options.lengths);
  if (batched) return {options.batch_first ? output.transpose(0, 1) : output, last};
  return {output.squeeze(1), each_part(last, [](const Tensor& part) { return part.squeeze(1); })};
}

RnnResult without_c(const LstmResult& result) { return {result.output, result.state.h}; }

}  // namespace

RnnResult rnn_tanh(const Tensor& x, const Tensor& h, const std::vector<RnnWeights>& weights,
                   const RecurrentOptions& options) {
  return without_c(run(Cell::tanh, x, {h}, weights, options));
}

RnnResult rnn_relu(const Tensor& x, const Tensor& h, const std::vector<RnnWeights>& weights,
                   const RecurrentOptions& options) {
  return without_c(run(Cell::relu, x, {h}, weights, options));
}

RnnResult gru(const Tensor& x, const Tensor& h, const std::vector<RnnWeights>& weights,
              const RecurrentOptions& options) {
  return without_c(run(Cell::gru, x, {h}, weights, options));
}

LstmResult lstm(const Tensor& x, const LstmState& state, const std::vector<RnnWeights>& weights,
                const RecurrentOptions& options) {
  return run(Cell::lstm, x, state, weights, options);
}

}  // namespace reel
