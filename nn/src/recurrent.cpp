#include <reel/internal/fail.h>
#include <reel/nn/recurrent.h>

#include <array>

#include "layer_support.h"

namespace reel::nn {
namespace {

struct NamedMember {
  Tensor RnnWeights::* member;
  const char* name;
};

/// In PyTorch's order.
constexpr std::array<NamedMember, 5> kMembers{{{&RnnWeights::weight_ih, "weight_ih"},
                                               {&RnnWeights::weight_hh, "weight_hh"},
                                               {&RnnWeights::bias_ih, "bias_ih"},
                                               {&RnnWeights::bias_hh, "bias_hh"},
                                               {&RnnWeights::weight_hr, "weight_hr"}}};

RnnWeights initial_weights(const char* layer, std::int64_t gates, std::int64_t inputs, std::int64_t hidden, bool bias,
                           std::int64_t projection = 0) {
  detail::require_at_least(layer, "input_size", inputs, 1);
  detail::require_at_least(layer, "hidden_size", hidden, 1);
  const auto draw = [&](const Shape& shape, bool present = true) {
    return present ? detail::initial_values(shape, static_cast<double>(hidden)) : Tensor{};
  };
  const std::int64_t rows = gates * hidden;
  return {draw({rows, inputs}), draw({rows, projection > 0 ? projection : hidden}), draw({rows}, bias),
          draw({rows}, bias), draw({projection, hidden}, projection > 0)};
}

template <class Options>
LSTMOptions without_projection(const Options& options) {
  return {options.num_layers, options.bias, options.batch_first, options.dropout, options.bidirectional};
}

std::int64_t directions_of(const LSTMOptions& options) { return options.bidirectional ? 2 : 1; }

}  // namespace

detail::RecurrentLayer::RecurrentLayer(const char* layer, std::int64_t gates, std::int64_t input_size,
                                       std::int64_t hidden_size, const LSTMOptions& options)
    : options_(options) {
  require_at_least(layer, "num_layers", options.num_layers, 1);
  require_at_least(layer, "proj_size", options.proj_size, 0);
  require_fraction(layer, "dropout", options.dropout);
  if (options.proj_size > 0 && options.proj_size >= hidden_size) {
    fail("{}: proj_size is {}, but must be below hidden_size, {}", layer, options.proj_size, hidden_size);
  }
  const std::int64_t directions = directions_of(options);
  const std::int64_t outputs = directions * (options.proj_size > 0 ? options.proj_size : hidden_size);
  std::vector<RnnWeights> sets(options.num_layers * directions);
  for (std::int64_t i = 0; i < std::ssize(sets); ++i) {
    sets[i] = initial_weights(layer, gates, i < directions ? input_size : outputs, hidden_size, options.bias,
                              options.proj_size);
  }
  sets = flatten_weights(sets);
  for (std::int64_t i = 0; i < std::ssize(sets); ++i) {
    for (const auto& [member, name] : kMembers) {
      if (!(sets[i].*member).defined()) continue;
      weights.insert(fmt::format("{}_l{}{}", name, i / directions, i % directions == 1 ? "_reverse" : ""),
                     Parameter::sharing(sets[i].*member));
    }
  }
}

std::vector<RnnWeights> detail::RecurrentLayer::weight_sets() const {
  std::vector<RnnWeights> sets(options_.num_layers * directions_of(options_));
  auto next = weights.begin();
  for (RnnWeights& set : sets) {
    for (const auto& [member, name] : kMembers) {
      if (next != weights.end() && next->name.starts_with(name)) set.*member = next++->parameter;
    }
  }
  return sets;
}

RecurrentOptions detail::RecurrentLayer::options_with(Lengths lengths) const {
  return {.dropout = mode.training ? options_.dropout : 0,
          .bidirectional = options_.bidirectional,
          .batch_first = options_.batch_first,
          .lengths = std::move(lengths)};
}

void detail::RecurrentLayer::fields(Fields& field) {
  field("", weights);
  field("mode", mode);
  field.ignore(options_);
}

RNN::RNN(std::int64_t input_size, std::int64_t hidden_size, const RNNOptions& options)
    : RecurrentLayer("RNN", 1, input_size, hidden_size, without_projection(options)),
      nonlinearity_(options.nonlinearity) {}

RnnResult RNN::operator()(const Tensor& x, const Tensor& h, Lengths lengths) const {
  const auto run = nonlinearity_ == RNNNonlinearity::tanh ? rnn_tanh : rnn_relu;
  return run(x, h, weight_sets(), options_with(std::move(lengths)));
}

void RNN::fields(Fields& field) {
  RecurrentLayer::fields(field);
  field("nonlinearity", nonlinearity_);
}

GRU::GRU(std::int64_t input_size, std::int64_t hidden_size, const GRUOptions& options)
    : RecurrentLayer("GRU", 3, input_size, hidden_size, without_projection(options)) {}

RnnResult GRU::operator()(const Tensor& x, const Tensor& h, Lengths lengths) const {
  return gru(x, h, weight_sets(), options_with(std::move(lengths)));
}

LSTM::LSTM(std::int64_t input_size, std::int64_t hidden_size, const LSTMOptions& options)
    : RecurrentLayer("LSTM", 4, input_size, hidden_size, options) {}

LstmResult LSTM::operator()(const Tensor& x, const LstmState& state, Lengths lengths) const {
  return lstm(x, state, weight_sets(), options_with(std::move(lengths)));
}

detail::RecurrentCell::RecurrentCell(const char* layer, std::int64_t gates, std::int64_t input_size,
                                     std::int64_t hidden_size, bool bias) {
  const RnnWeights values = initial_weights(layer, gates, input_size, hidden_size, bias);
  weight_ih = Parameter{values.weight_ih};
  weight_hh = Parameter{values.weight_hh};
  if (!bias) return;
  bias_ih = Parameter{values.bias_ih};
  bias_hh = Parameter{values.bias_hh};
}

void detail::RecurrentCell::fields(Fields& field) {
  field("weight_ih", weight_ih);
  field("weight_hh", weight_hh);
  field("bias_ih", bias_ih);
  field("bias_hh", bias_hh);
}

RNNCell::RNNCell(std::int64_t input_size, std::int64_t hidden_size, const RNNCellOptions& options)
    : RecurrentCell("RNNCell", 1, input_size, hidden_size, options.bias), nonlinearity_(options.nonlinearity) {}

Tensor RNNCell::operator()(const Tensor& x, const Tensor& h) const {
  return (nonlinearity_ == RNNNonlinearity::tanh ? rnn_tanh_cell : rnn_relu_cell)(x, h, weight_set());
}

void RNNCell::fields(Fields& field) {
  RecurrentCell::fields(field);
  field("nonlinearity", nonlinearity_);
}

GRUCell::GRUCell(std::int64_t input_size, std::int64_t hidden_size, const CellOptions& options)
    : RecurrentCell("GRUCell", 3, input_size, hidden_size, options.bias) {}

Tensor GRUCell::operator()(const Tensor& x, const Tensor& h) const { return gru_cell(x, h, weight_set()); }

LSTMCell::LSTMCell(std::int64_t input_size, std::int64_t hidden_size, const CellOptions& options)
    : RecurrentCell("LSTMCell", 4, input_size, hidden_size, options.bias) {}

LstmState LSTMCell::operator()(const Tensor& x, const LstmState& state) const {
  return lstm_cell(x, state, weight_set());
}

}  // namespace reel::nn
