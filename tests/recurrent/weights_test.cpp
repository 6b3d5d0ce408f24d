#include <reel/internal/tensor_impl.h>
#include <reel/optim.h>

#include "recurrent/helpers.h"

namespace reel::testing {
namespace {

std::string keys_of(nn::ConstModelRef model) {
  std::string keys;
  for (const auto& [key, values] : nn::state_dict(model)) keys += key + to_string(values.shape()) + ' ';
  return keys;
}

bool shares_one_storage(const nn::LSTM& lstm) {
  const Tensor& first = lstm.weights["weight_ih_l0"];
  for (const auto& [name, weight] : lstm.weights) {
    if (weight.impl()->storage != first.impl()->storage) return false;
  }
  return true;
}

struct Tagger {
  nn::LSTM lstm{3, 4, {.num_layers = 2, .bidirectional = true}};
  nn::Linear head{8, 2};
};

TEST_CASE("recurrent layers have PyTorch's keys and shapes, in its order") {
  CHECK(keys_of(nn::LSTM{3, 5, {.bidirectional = true, .proj_size = 2}}) ==
        "weight_ih_l0[20, 3] weight_hh_l0[20, 2] bias_ih_l0[20] bias_hh_l0[20] weight_hr_l0[2, 5] "
        "weight_ih_l0_reverse[20, 3] weight_hh_l0_reverse[20, 2] bias_ih_l0_reverse[20] bias_hh_l0_reverse[20] "
        "weight_hr_l0_reverse[2, 5] ");
  CHECK(keys_of(nn::GRU{3, 5, {.num_layers = 2, .bias = false}}) ==
        "weight_ih_l0[15, 3] weight_hh_l0[15, 5] weight_ih_l1[15, 5] weight_hh_l1[15, 5] ");
  CHECK(keys_of(nn::RNN{3, 5}) == "weight_ih_l0[5, 3] weight_hh_l0[5, 5] bias_ih_l0[5] bias_hh_l0[5] ");
  CHECK(keys_of(nn::LSTMCell{3, 5}) == "weight_ih[20, 3] weight_hh[20, 5] bias_ih[20] bias_hh[20] ");
  CHECK(keys_of(nn::RNNCell{3, 5, {.bias = false}}) == "weight_ih[5, 3] weight_hh[5, 5] ");
  CHECK(keys_of(Tagger{}).starts_with("lstm.weight_ih_l0[16, 3] "));
}

DEVICE_TEST("recurrent weights start uniform within 1 / sqrt(hidden_size)") {
  const nn::GRU gru{100, 400};
  for (const auto& [name, weight] : gru.weights) {
    CHECK(amax(abs(weight)).item<double>() <= 0.05 + 1e-8);
    CHECK(var(weight).item<double>() == doctest::Approx(0.05 * 0.05 / 3).epsilon(0.1).scale(0));
  }
}

DEVICE_TEST("recurrent weights stay in one block through load, to and clone") {
  const TempDir dir;
  const Tensor x = randn({5, 2, 3});
  const Tagger source;
  const Tensor expected = source.lstm(x).output;
  save(dir / "tagger.safetensors", source);

  Tagger loaded;
  load(dir / "tagger.safetensors", loaded);
  CHECK_SAME(loaded.lstm(x).output, expected);
  CHECK(shares_one_storage(loaded.lstm));

  loaded.lstm.weights["bias_hh_l1"].set_trainable(false);
  Tagger copy = nn::clone(loaded);
  loaded.lstm.weights["weight_hh_l0"].zero_();
  CHECK_SAME(copy.lstm(x).output, expected);
  CHECK(shares_one_storage(copy.lstm));

  nn::to(copy, Device::cpu, DType::f64);
  CHECK_CLOSE(copy.lstm(x.to(Device::cpu, DType::f64)).output, expected);
  nn::to(copy, x.device(), DType::f32);
  CHECK_SAME(copy.lstm(x).output, expected);
  CHECK(shares_one_storage(copy.lstm));
  CHECK(!copy.lstm.weights["bias_hh_l1"].trainable());
  CHECK(copy.lstm.weights["bias_ih_l1"].trainable());
}

DEVICE_TEST("a recurrent weight can be tied, and gets the gradients of both uses") {
  nn::GRU tied{4, 4, {.num_layers = 2}};
  tied.weights["weight_ih_l1"].copy_(tied.weights["weight_ih_l0"]);
  const nn::GRU untied = nn::clone(tied);
  tied.weights["weight_ih_l1"] = tied.weights["weight_ih_l0"];
  tied = nn::clone(tied);
  CHECK(nn::parameters(tied).size() == 7);

  const Tensor x = randn({3, 2, 4});
  Tape tape;
  const Gradients gradients = tape.backward(loss_of(tied(x)) + loss_of(untied(x)));
  CHECK_CLOSE(gradients[tied.weights["weight_ih_l0"]],
              gradients[untied.weights["weight_ih_l0"]] + gradients[untied.weights["weight_ih_l1"]]);
}

MODE_TEST("optimizers train a recurrent layer as they do on the CPU in f64") {
  const auto train = [](nn::GRU& gru, const Tensor& x, Mode how) {
    optim::SGD sgd{nn::parameters(gru), {.lr = 0.01, .momentum = 0.9}};
    optim::AdamW adamw{nn::parameters(gru), {.eps = 1e-3}};
    const auto step = how([&] {
      Tape tape;
      const Gradients gradients = tape.backward(loss_of(gru(x)));
      sgd.step(gradients);
      adamw.step(gradients);
    });
    for (int i = 0; i <= kCallsToReplay; ++i) step();
    return gru(x).output;
  };
  nn::GRU gru{3, 5, {.num_layers = 2}};
  nn::GRU exact = nn::clone(gru);
  nn::to(exact, Device::cpu, DType::f64);
  const Tensor x = randn({4, 2, 3});
  const Tensor before = gru(x).output;
  const Tensor after = train(gru, x, mode);
  CHECK_CLOSE(after, train(exact, x.to(Device::cpu, DType::f64), {}));
  CHECK(amax(abs(after - before)).item<double>() > 0.1);
}

DEVICE_TEST("a recurrent weight that changes before backward is an error") {
  const nn::LSTM lstm{3, 4};
  Tape tape;
  const Tensor loss = loss_of(lstm(randn({2, 2, 3})));
  nn::init::zeros_(lstm.weights["weight_hh_l0"]);
  CHECK_ERROR(tape.backward(loss), "modified in place");
}

TEST_CASE("a ParameterDict names what it lacks, and a shared parameter must be dense") {
  nn::ParameterDict dict;
  dict.insert("gain", Parameter{ones({2})});
  CHECK_ERROR(dict["bias"], "ParameterDict: it has no 'bias', only gain");
  CHECK_ERROR(dict.insert("gain", {}), "it has a 'gain' already");
  CHECK_ERROR(dict.insert("", {}), "must not be empty");
  CHECK_ERROR(Parameter::sharing(ones({4}).slice(0, 0, 4, 2)), "has strides [2], but must be dense");
}

}  // namespace
}  // namespace reel::testing
