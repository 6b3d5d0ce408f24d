#pragma once

#include <reel/core/recurrent.h>
#include <reel/nn/fields.h>
#include <reel/nn/state.h>

#include <cstdint>
#include <vector>

// Recurrent layers. Shapes are as in <reel/core/recurrent.h>. All weights start uniform in +-1 / sqrt(hidden_size).
namespace reel::nn {

enum class RNNNonlinearity : std::uint8_t { tanh, relu };

struct RNNOptions {
  std::int64_t num_layers = 1;
  RNNNonlinearity nonlinearity = RNNNonlinearity::tanh;
  bool bias = true;
  bool batch_first = false;
  /// Between layers, in training.
  double dropout = 0;
  bool bidirectional = false;
};

struct GRUOptions {
  std::int64_t num_layers = 1;
  bool bias = true;
  bool batch_first = false;
  double dropout = 0;
  bool bidirectional = false;
};

struct LSTMOptions {
  std::int64_t num_layers = 1;
  bool bias = true;
  bool batch_first = false;
  double dropout = 0;
  bool bidirectional = false;
  /// If above 0, h is projected down to this size.
  std::int64_t proj_size = 0;
};

/// The steps of each sequence in a batch. Empty if all are whole.
using Lengths = std::vector<std::int64_t>;

namespace detail {

class RecurrentLayer : MoveOnly {
 public:
  void fields(Fields& field);

  /// "weight_ih_l0", "bias_hh_l1_reverse" and so on. They share one block of memory, which cuDNN reads as it is.
  ParameterDict weights;
  Mode mode;

 protected:
  RecurrentLayer(const char* layer, std::int64_t gates, std::int64_t input_size, std::int64_t hidden_size,
                 const LSTMOptions& options);

  [[nodiscard]] std::vector<RnnWeights> weight_sets() const;
  [[nodiscard]] RecurrentOptions options_with(Lengths lengths) const;

 private:
  LSTMOptions options_;
};

class RecurrentCell : MoveOnly {
 public:
  void fields(Fields& field);

  Parameter weight_ih;  ///< [gates * hidden_size, input_size]
  Parameter weight_hh;  ///< [gates * hidden_size, hidden_size]
  Parameter bias_ih;    ///< [gates * hidden_size], or undefined.
  Parameter bias_hh;

 protected:
  RecurrentCell(const char* layer, std::int64_t gates, std::int64_t input_size, std::int64_t hidden_size, bool bias);

  [[nodiscard]] RnnWeights weight_set() const { return {weight_ih, weight_hh, bias_ih, bias_hh}; }
};

}  // namespace detail

/// `auto [output, h] = rnn(x);`
class RNN : public detail::RecurrentLayer {
 public:
  RNN(std::int64_t input_size, std::int64_t hidden_size, const RNNOptions& options = {});

  RnnResult operator()(const Tensor& x, const Tensor& h = {}, Lengths lengths = {}) const;
  void fields(Fields& field);

 private:
  RNNNonlinearity nonlinearity_;
};

/// `auto [output, h] = gru(x);`
class GRU : public detail::RecurrentLayer {
 public:
  GRU(std::int64_t input_size, std::int64_t hidden_size, const GRUOptions& options = {});

  RnnResult operator()(const Tensor& x, const Tensor& h = {}, Lengths lengths = {}) const;
};

/// `auto [output, state] = lstm(x);`
class LSTM : public detail::RecurrentLayer {
 public:
  LSTM(std::int64_t input_size, std::int64_t hidden_size, const LSTMOptions& options = {});

  LstmResult operator()(const Tensor& x, const LstmState& state = {}, Lengths lengths = {}) const;
};

struct RNNCellOptions {
  bool bias = true;
  RNNNonlinearity nonlinearity = RNNNonlinearity::tanh;
};

struct CellOptions {
  bool bias = true;
};

class RNNCell : public detail::RecurrentCell {
 public:
  RNNCell(std::int64_t input_size, std::int64_t hidden_size, const RNNCellOptions& options = {});

  Tensor operator()(const Tensor& x, const Tensor& h = {}) const;
  void fields(Fields& field);

 private:
  RNNNonlinearity nonlinearity_;
};

class GRUCell : public detail::RecurrentCell {
 public:
  GRUCell(std::int64_t input_size, std::int64_t hidden_size, const CellOptions& options = {});

  Tensor operator()(const Tensor& x, const Tensor& h = {}) const;
};

class LSTMCell : public detail::RecurrentCell {
 public:
  LSTMCell(std::int64_t input_size, std::int64_t hidden_size, const CellOptions& options = {});

  LstmState operator()(const Tensor& x, const LstmState& state = {}) const;
};

}  // namespace reel::nn
