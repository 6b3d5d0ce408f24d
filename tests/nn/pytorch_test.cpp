// Compares with the files that make_fixtures.py wrote.
#include <reel/autograd.h>
#include <reel/optim.h>

#include <map>

#include "helpers.h"

using namespace reel;
using namespace reel::testing;

namespace {

constexpr double kTolerance = 1e-4;

std::string fixture(const std::string& name) { return fixture_path("nn/fixtures/" + name + ".safetensors"); }

std::map<std::string, Tensor> load_fixture(const std::string& name) {
  std::map<std::string, Tensor> tensors;
  for (const auto& [key, tensor] : load_safetensors(fixture(name))) tensors[key] = tensor.to(default_device());
  return tensors;
}

nn::Sequential make_block() { return {nn::Conv2d{4, 4, 3, {.padding = 1}}, nn::Tanh{}}; }

struct Net {
  nn::Sequential stem{nn::Conv2d{2, 4, 3, {.padding = 1, .bias = false}}, nn::BatchNorm2d{4}, relu};
  std::array<nn::Sequential, 2> blocks{make_block(), make_block()};
  nn::Sequential head{nn::MaxPool2d{2}, nn::Flatten{}, nn::Linear{36, 3}};

  Tensor operator()(Tensor x) const {
    x = stem(x);
    for (const nn::Sequential& block : blocks) x = x + block(x);
    return head(x);
  }
};

}  // namespace

DEVICE_TEST("each layer matches PyTorch") {
  const auto expected = load_fixture("layers");
  const auto check = [&](const std::string& name, auto layer) {
    INFO(name);
    const std::string prefix = name + ".";
    for (const ParameterRef& parameter : nn::parameters(layer)) parameter.copy_(expected.at(prefix + parameter.name()));
    CHECK_CLOSE(layer(expected.at("x")), expected.at(name));
    for (const auto& [key, tensor] : nn::state_dict(layer)) CHECK_CLOSE(tensor, expected.at(prefix + key));
  };
  check("linear", nn::Linear{5, 3});
  check("conv", nn::Conv2d{4, 2, {3, 2}, {.stride = {2, 1}, .padding = {1, 2}, .dilation = {1, 2}, .groups = 2}});
  check("batch_norm", nn::BatchNorm2d{4, {.eps = 0.1, .momentum = 0.3}});
  check("max_pool", nn::MaxPool2d{3, {.stride = 2, .padding = 1, .ceil_mode = true}});
  check("avg_pool", nn::AvgPool2d{2, {.padding = 1, .count_include_pad = false}});
  check("adaptive_max_pool", nn::AdaptiveMaxPool2d{{3, 2}});
  check("adaptive_avg_pool", nn::AdaptiveAvgPool2d{{3, 2}});
  check("relu", nn::ReLU{});
  check("leaky_relu", nn::LeakyReLU{});
  check("steep_leaky_relu", nn::LeakyReLU{0.3});
  check("gelu", nn::GELU{});
  check("tanh_gelu", nn::GELU{GeluApproximation::tanh});
  check("silu", nn::SiLU{});
  check("sigmoid", nn::Sigmoid{});
  check("tanh", nn::Tanh{});
  check("softplus", nn::Softplus{});
  check("softmax", nn::Softmax{1});
  check("log_softmax", nn::LogSoftmax{-1});
  check("flatten", nn::Flatten{});
  check("inner_flatten", nn::Flatten{1, 2});
}

MODE_TEST("training from PyTorch's weights gives its losses and its final state") {
  const auto run = load_fixture("net_run");
  Net net;
  load(fixture("net_initial"), net);
  optim::SGD optimizer{nn::parameters(net), {.lr = 0.02, .momentum = 0.9, .weight_decay = 0.01}};
  auto step = mode([&](const Tensor& images, const Tensor& labels) {
    Tape tape;
    Tensor loss = cross_entropy(net(images), labels);
    optimizer.step(tape.backward(loss));
    return loss;
  });
  std::vector<Tensor> losses;
  for (std::int64_t i = 0; i < run.at("images").size(0); ++i) {
    losses.push_back(step(run.at("images")[i], run.at("labels")[i]));
  }
  CHECK_CLOSE_TOL(stack(losses), run.at("losses"), kTolerance);

  nn::eval(net);
  CHECK_CLOSE_TOL(net(run.at("images")[0]), run.at("eval_logits"), kTolerance);
  const auto trained = load_fixture("net_trained");
  for (const auto& entry : nn::state_dict(net)) {
    INFO(entry.first);
    CHECK_CLOSE_TOL(entry.second, trained.at(entry.first), kTolerance);
  }
}
