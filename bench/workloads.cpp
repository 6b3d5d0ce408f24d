#include "workloads.h"

#include <utility>
#include <vector>

#include "common/gpt.h"
#include "common/resnet.h"
#include "models/models.h"

namespace reel::bench {
namespace {

std::unique_ptr<optim::Optimizer> sgd(ParameterList parameters) {
  return std::make_unique<optim::SGD>(std::move(parameters),
                                      optim::SGDOptions{.lr = 0.01, .momentum = 0.9, .weight_decay = 5e-4});
}

std::unique_ptr<optim::Optimizer> adamw(ParameterList parameters) {
  return std::make_unique<optim::AdamW>(std::move(parameters), optim::AdamWOptions{.lr = 1e-3});
}

std::unique_ptr<optim::Optimizer> gan_adam(ParameterList parameters) {
  return std::make_unique<optim::AdamW>(std::move(parameters),
                                        optim::AdamWOptions{.lr = 2e-4, .betas = {0.5, 0.999}, .weight_decay = 0});
}

Tensor pixels(const Shape& shape) { return randn(shape).channels_last(); }

data::Batch images(const Shape& shape, std::int64_t classes) { return {pixels(shape), randint(classes, {shape[0]})}; }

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

Task unet_task(DType precision) {
  return classification(precision, unet(5), {pixels({7, 3, 128, 128}), randint(5, {7, 128, 128})}, adamw);
}

Task dcgan_task(DType precision) {
  return adversarial(precision, dcgan_generator(100), dcgan_discriminator(), tanh(pixels({128, 3, 64, 64})), 100,
                     gan_adam);
}

Task gru_ctc_task(DType precision) {
  return transcription(precision, gru_transcriber(80, 29), {randn({200, 32, 80}), randint(1, 29, {32, 30})}, adamw);
}

Task gated_mlp_task(DType precision) {
  return classification(precision, gated_mlp(123, 37), {randn({333, 123}), randint(37, {333})}, adamw);
}

}  // namespace

std::span<const Workload> workloads() {
  static const std::vector<Workload> kWorkloads{
      {"mlp", [](DType p) { return classification(p, mlp(), images({128, 1, 28, 28}, 10), adamw); }, 0.042},
      {"mnist_cnn", [](DType p) { return classification(p, mnist_cnn(), images({64, 1, 28, 28}, 10), adamw); }, 0.125},
      {"resnet18_b128", [](DType p) { return classification(p, resnet18(), images({128, 3, 32, 32}, 10), sgd); }, 1.85},
      {"resnet18_b512", [](DType p) { return classification(p, resnet18(), images({512, 3, 32, 32}, 10), sgd); }, 5.1},
      {"resnet50_b256", [](DType p) { return classification(p, resnet50(), images({256, 3, 224, 224}, 1000), sgd); },
       33},
      {"lstm_lm", [](DType p) { return classification(p, lstm_lm(), tokens({35, 20}, 10'000), sgd); }, 1.10},
      {"small_gpt", [](DType p) { return classification(p, small_gpt(), tokens({64, 256}, 256), adamw); }, 4.0},
      {"mobilenet_v2", [](DType p) { return classification(p, mobilenet_v2(), images({64, 3, 224, 224}, 1000), sgd); }},
      {"unet", unet_task},
      {"dcgan", dcgan_task},
      {"vit", [](DType p) { return classification(p, vit(10), images({128, 3, 32, 32}, 10), adamw); }},
      {"gru_ctc", gru_ctc_task},
      {.name = "mlp_f32", .build = gated_mlp_task, .precision = DType::f32},
      {"resnet50_infer_b1", [](DType p) { return inference(p, resnet50(), pixels({1, 3, 224, 224})); }},
      {"mlp_any_batch",
       [](DType p) { return classification_of_any_size(p, mlp(), images({2048, 1, 28, 28}, 10), adamw); }},
  };
  return kWorkloads;
}

}  // namespace reel::bench
