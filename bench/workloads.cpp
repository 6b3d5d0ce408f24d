#include "workloads.h"

#include <utility>
#include <vector>

#include "common/gpt.h"
#include "common/resnet.h"

namespace reel::bench {
namespace {

std::unique_ptr<optim::Optimizer> sgd(ParameterList parameters) {
  return std::make_unique<optim::SGD>(std::move(parameters),
                                      optim::SGDOptions{.lr = 0.01, .momentum = 0.9, .weight_decay = 5e-4});
}

std::unique_ptr<optim::Optimizer> adamw(ParameterList parameters) {
  return std::make_unique<optim::AdamW>(std::move(parameters), optim::AdamWOptions{.lr = 1e-3});
}

data::Batch images(const Shape& shape, std::int64_t classes) {
  return {randn(shape).channels_last(), randint(classes, {shape[0]})};
}

data::Batch tokens(const Shape& shape, std::int64_t vocabulary) {
  return {randint(vocabulary, shape), randint(vocabulary, shape).flatten()};
}

nn::Sequential mlp() {
  return {nn::Flatten{}, nn::Linear{784, 512}, nn::ReLU{}, nn::Linear{512, 512}, nn::ReLU{}, nn::Linear{512, 10}};
}

nn::Sequential mnist_cnn() {
  return {nn::Conv2d{1, 32, 3}, nn::ReLU{},        nn::Conv2d{32, 64, 3}, nn::ReLU{},
          nn::MaxPool2d{2},     nn::Dropout{0.25}, nn::Flatten{},         nn::Linear{9216, 128},
          nn::ReLU{},           nn::Dropout{0.5},  nn::Linear{128, 10}};
}

nn::Sequential resnet18() { return nn::Sequential{examples::cifar_resnet18()}; }

nn::Sequential resnet50() { return nn::Sequential{examples::resnet50()}; }

Tensor as_rows(const Tensor& logits) { return logits.flatten(0, 1); }

nn::Sequential lstm_lm() {
  struct Recurrence {
    nn::LSTM lstm{650, 650, {.num_layers = 2, .dropout = 0.5}};

    Tensor operator()(const Tensor& x) const { return lstm(x).output; }
  };
  return {nn::Embedding{10'000, 650}, nn::Dropout{0.5},        Recurrence{},
          nn::Dropout{0.5},           nn::Linear{650, 10'000}, as_rows};
}

nn::Sequential small_gpt() {
  return {examples::Gpt{{.vocabulary = 256, .context = 256, .width = 384, .heads = 6, .layers = 6}}, as_rows};
}

}  // namespace

std::span<const Workload> workloads() {
  static const std::vector<Workload> kWorkloads{
      {"mlp", mlp, {images, {128, 1, 28, 28}, 10}, adamw, 0.119},
      {"mnist_cnn", mnist_cnn, {images, {64, 1, 28, 28}, 10}, adamw, 0.365},
      {"resnet18_b128", resnet18, {images, {128, 3, 32, 32}, 10}, sgd, 3.05},
      {"resnet18_b512", resnet18, {images, {512, 3, 32, 32}, 10}, sgd, 9.08},
      {"resnet50_b256", resnet50, {images, {256, 3, 224, 224}, 1000}, sgd, 63.1},
      {"lstm_lm", lstm_lm, {tokens, {35, 20}, 10'000}, sgd, 1.91},
      {"small_gpt", small_gpt, {tokens, {64, 256}, 256}, adamw, 8.70},
  };
  return kWorkloads;
}

}  // namespace reel::bench
