#pragma once

#include <reel/core/tensor.h>

#include <cstdint>
#include <vector>

// Recurrent networks, as PyTorch defines them. A sequence is [steps, batch, features], or [steps, features] without a
// batch. A state is [layers * directions, batch, size], and an undefined one stands for zeros.
namespace reel {

/// The weights of one layer in one direction. Gates are stacked along the rows: input, forget, cell and output for an
/// LSTM, and reset, update and new for a GRU.
struct RnnWeights {
  Tensor weight_ih{};  ///< [gates * hidden, inputs]
  Tensor weight_hh{};  ///< [gates * hidden, hidden], or [gates * hidden, projection]
  Tensor bias_ih{};    ///< [gates * hidden], or undefined
  Tensor bias_hh{};    ///< The same.
  Tensor weight_hr{};  ///< [projection, hidden] for an LSTM with projections, otherwise undefined
};

struct RecurrentOptions {
  /// The probability of zeroing an element on its way from one layer to the next.
  double dropout = 0;
  bool bidirectional = false;
  /// The input and the output are [batch, steps, features].
  bool batch_first = false;
  /// The steps of each sequence, in any order; by default, all. Past its length, a sequence's input is ignored and
  /// its output is zero.
  std::vector<std::int64_t> lengths{};
};

struct LstmState {
  Tensor h{};
  Tensor c{};
};

struct RnnResult {
  /// The last layer's h at every step, with the directions side by side.
  Tensor output;
  /// After each sequence's last step.
  Tensor h;
};

struct LstmResult {
  Tensor output;
  LstmState state;
};

// `weights` holds the layers in order, each forward direction before its reverse.
RnnResult rnn_tanh(const Tensor& x, const Tensor& h, const std::vector<RnnWeights>& weights,
                   const RecurrentOptions& options = {});
RnnResult rnn_relu(const Tensor& x, const Tensor& h, const std::vector<RnnWeights>& weights,
                   const RecurrentOptions& options = {});
RnnResult gru(const Tensor& x, const Tensor& h, const std::vector<RnnWeights>& weights,
              const RecurrentOptions& options = {});
LstmResult lstm(const Tensor& x, const LstmState& state, const std::vector<RnnWeights>& weights,
                const RecurrentOptions& options = {});

// One step, from `x` [batch, inputs] and a state [batch, size], or from both without their batch.
Tensor rnn_tanh_cell(const Tensor& x, const Tensor& h, const RnnWeights& weights);
Tensor rnn_relu_cell(const Tensor& x, const Tensor& h, const RnnWeights& weights);
Tensor gru_cell(const Tensor& x, const Tensor& h, const RnnWeights& weights);
LstmState lstm_cell(const Tensor& x, const LstmState& state, const RnnWeights& weights);

/// Copies of `weights` that lie in one block, as cuDNN reads them. Any others are copied into one at every call.
std::vector<RnnWeights> flatten_weights(const std::vector<RnnWeights>& weights);

}  // namespace reel
