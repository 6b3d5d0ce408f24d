#include "recurrent/helpers.h"

namespace reel::testing {
namespace {

TEST_CASE("bad options of a recurrent layer are named") {
  CHECK_ERROR(nn::LSTM(0, 4), "LSTM: input_size is 0, but must be at least 1");
  CHECK_ERROR(nn::GRU(3, -1), "GRU: hidden_size is -1");
  CHECK_ERROR(nn::RNN(3, 4, {.num_layers = 0}), "RNN: num_layers is 0");
  CHECK_ERROR(nn::GRU(3, 4, {.dropout = 1.5}), "GRU: dropout is 1.5, but must be from 0 to 1");
  CHECK_ERROR(nn::LSTM(3, 4, {.proj_size = 4}), "LSTM: proj_size is 4, but must be below hidden_size, 4");
  CHECK_ERROR(nn::LSTM(3, 4, {.proj_size = -1}), "LSTM: proj_size is -1");
  CHECK_ERROR(nn::LSTMCell(3, 0), "LSTMCell: hidden_size is 0");
}

DEVICE_TEST("bad inputs, states and lengths of a recurrent layer are named") {
  const nn::LSTM lstm{3, 4, {.num_layers = 2}};
  const Tensor x = zeros({5, 2, 3});
  CHECK_ERROR(lstm(zeros({5, 2, 7})), "lstm: input [5, 2, 7] has 7 features, but weight_ih [16, 3] expects 3");
  CHECK_ERROR(lstm(zeros({3})), "lstm: input [3] must be [steps, batch, features] or [steps, features]");
  CHECK_ERROR(lstm(zeros({0, 2, 3})), "lstm: input [0, 2, 3] has no steps");
  CHECK_ERROR(lstm(x.to(DType::i64)), "a floating type is needed");
  CHECK_ERROR(lstm(x.to(DType::f64)), "lstm: input [5, 2, 3] is f64, but weight_ih is f32");
  CHECK_ERROR(lstm(x, {.h = zeros({1, 2, 4})}), "lstm: h is [1, 2, 4], but must be [2, 2, 4] for input [5, 2, 3]");
  CHECK_ERROR(lstm(x, {.c = zeros({2, 2, 4}).to(DType::bf16)}), "but c is bf16");
  CHECK_ERROR(lstm(x, {}, {5}), "lstm: got 1 lengths, but input [5, 2, 3] has 2 sequences");
  CHECK_ERROR(lstm(x, {}, {5, 6}), "lstm: length 6 of sequence 1 must be from 1 to the 5 steps");
  CHECK_ERROR(lstm(x, {}, {0, 5}), "lstm: length 0 of sequence 0");
  CHECK_ERROR(nn::GRUCell(3, 4)(x), "gru_cell: input [5, 2, 3] must be [batch, features] or [features]");
  CHECK_ERROR(nn::GRUCell(3, 4)(x[0], zeros({4})), "gru_cell: h is [4], but must be [2, 4]");
}

DEVICE_TEST("recurrent weights that do not fit one another are named") {
  const Tensor x = zeros({5, 2, 3});
  const RnnWeights set{zeros({12, 3}), zeros({12, 4})};
  CHECK_ERROR(gru(x, {}, {}), "gru: got 0 sets of weights");
  CHECK_ERROR(gru(x, {}, {set}, {.bidirectional = true}), "gru: got 1 sets of weights, but needs two for each layer");
  CHECK_ERROR(gru(x, {}, {set}, {.dropout = -1}), "gru: dropout is -1");
  CHECK_ERROR(gru(x, {}, {set, set}), "gru: weight_ih of set 1 is [12, 3], but must be [12, 4]");
  CHECK_ERROR(lstm(x, {}, {set}), "lstm: weight_ih of set 0 is [12, 3], but must be [16, 3] with a hidden size of 4");
  CHECK_ERROR(gru(x, {}, {{set.weight_ih, set.weight_hh, zeros({12})}}),
              "bias_hh of set 0 is undefined, but must be [12]");
  CHECK_ERROR(gru_cell(x[0], {}, {set.weight_ih, zeros({12})}), "weight_hh is [12], but must be a matrix");
  CHECK_ERROR(flatten_weights({{set.weight_ih, set.weight_hh.to(DType::f64)}}), "weight_hh of set 0 is f64");
}

CUDA_TEST("a recurrent layer names the tensor that is on another device") {
  CHECK_ERROR(nn::RNN(3, 4)(zeros({5, 2, 3}).to(Device::cpu)),
              "rnn_tanh: input [5, 2, 3] is on cpu, but weight_ih is on cuda");
}

}  // namespace
}  // namespace reel::testing
