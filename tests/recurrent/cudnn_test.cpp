#include "recurrent/helpers.h"
#include "support/kernels.h"

namespace reel::testing {
namespace {

template <class Layer>
void check_runs_on_cudnn(const std::string& op, Layer layer) {
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::f16}) {
    nn::to(layer, dtype);
    const Tensor x = randn({4, 3, 5}, {.dtype = dtype});
    for (const nn::Lengths& lengths : {nn::Lengths{}, nn::Lengths{2, 4, 3}}) {
      INFO(op, " in ", to_string(dtype), " with ", lengths.size(), " lengths");
      const auto training = kernels_launched_by([&] { all_gradients(layer, x, lengths); });
      CHECK(training.contains("cudnn " + op));
      CHECK(training.contains("cudnn " + op + "_backward"));
      CHECK(!training.contains("decomposed pack_weights"));
      CHECK(kernels_launched_by([&] { layer(x, {}, lengths); }).contains("cudnn " + op));
    }
  }
}

CUDA_TEST("each recurrent layer runs on cuDNN, and its weights are not copied") {
  check_runs_on_cudnn("rnn_tanh", nn::RNN{5, 6});
  check_runs_on_cudnn("rnn_relu", nn::RNN{5, 6, {.nonlinearity = nn::RNNNonlinearity::relu, .bias = false}});
  check_runs_on_cudnn("gru", nn::GRU{5, 6, {.num_layers = 3, .dropout = 0.5}});
  check_runs_on_cudnn("lstm", nn::LSTM{5, 200});
  check_runs_on_cudnn("lstm", nn::LSTM{5, 6, {.num_layers = 2, .bidirectional = true, .proj_size = 3}});
}

CUDA_TEST("a recurrent layer launches nothing but cuDNN, and under Autocast casts its weights once") {
  const nn::LSTM lstm = nn::clone(nn::LSTM{5, 6, {.num_layers = 2}});
  const Tensor x = randn({4, 3, 5});
  CHECK(kernels_launched_by([&] { lstm(x); }) == std::set<std::string>{"cudnn lstm"});

  const Autocast scope{DType::bf16};
  const auto kernels = kernels_launched_by([&] { lstm(x); });
  CHECK(kernels.contains("cudnn lstm"));
  CHECK(kernels.contains("decomposed pack_weights"));
  CHECK(lstm(x).output.dtype() == DType::bf16);
}

CUDA_TEST("a projection that cuDNN cannot take is unrolled") {
  const std::vector<RnnWeights> weights{
      {.weight_ih = randn({8, 3}), .weight_hh = randn({8, 2}), .weight_hr = randn({2, 2})}};
  const Tensor x = randn({1, 2, 3});
  CHECK(!kernels_launched_by([&] { lstm(x, {}, weights); }).contains("cudnn lstm"));
  CHECK_CLOSE(lstm(x, {}, weights).output[0], lstm_cell(x[0], {}, weights[0]).h);
}

}  // namespace
}  // namespace reel::testing
