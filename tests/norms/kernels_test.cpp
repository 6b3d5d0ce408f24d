#include <reel/nn/loss.h>

#include "support/gradients.h"
#include "support/kernels.h"

namespace reel::testing {
namespace {

void check_runs(const std::string& kernel, const Function& function, const Tensors& inputs) {
  INFO(kernel, " on ", to_string(inputs[0].dtype()), " ", inputs[0].shape(), " with strides ", inputs[0].strides());
  const std::set<std::string> kernels = kernels_launched_by([&] { result_and_gradients(function, inputs); });
  CHECK(kernels.contains(kernel));
  CHECK(kernels.contains(kernel + "_backward"));
}

CUDA_TEST("layer, RMS and instance norm run on cuDNN") {
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
    const Tensor rows = randn({32, 64}, {.dtype = dtype});
    const Tensor image = randn({4, 64, 8, 8}, {.dtype = dtype}).channels_last();
    check_runs("cudnn layer_norm", [](const Tensors& t) { return layer_norm(t[0], {64}, t[1], t[2]); },
               {rows, ones({64}), zeros({64})});
    check_runs("cudnn layer_norm", [](const Tensors& t) { return layer_norm(t[0], {64}); }, {rows});
    check_runs("cudnn rms_norm", [](const Tensors& t) { return rms_norm(t[0], {64}, t[1]); }, {rows, ones({64})});
    CHECK(kernels_launched_by([&] { instance_norm(image); }).contains("cudnn instance_norm"));
  }
}

CUDA_TEST("batch norm runs on cuDNN in every rank and layout, and per activation") {
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::f16}) {
    for (const Shape& shape : {Shape{8, 16}, Shape{8, 16, 6}, Shape{8, 16, 6, 6}, Shape{8, 16, 2, 3, 4}}) {
      const Tensor x = randn(shape, {.dtype = dtype});
      for (const bool per_activation : {false, true}) {
        const auto norm = [=](const Tensors& t) {
          return batch_norm(t[0], {}, {}, {}, {}, {.training = true, .per_activation = per_activation});
        };
        for (const Tensor& input : {x, x.channels_last()}) check_runs("cudnn batch_norm", norm, {input});
      }
    }
  }
}

CUDA_TEST("local response norm runs on cuDNN where its window is the same") {
  for (const DType dtype : {DType::f64, DType::f32, DType::f16}) {  // It has no bf16.
    const Tensor x = randn({4, 16, 6, 6}, {.dtype = dtype});
    for (const Tensor& input : {x, x.channels_last()}) {
      check_runs("cudnn local_response_norm", [](const Tensors& t) { return local_response_norm(t[0], 5); }, {input});
      check_runs("decomposed local_response_norm", [](const Tensors& t) { return local_response_norm(t[0], 4); },
                 {input});
    }
  }
}

CUDA_TEST("what cuDNN has no primitive for runs on a fused kernel") {
  const Tensor x = randn({4, 16, 6, 6});
  for (const Tensor& input : {x, x.channels_last()}) {
    check_runs("group_norm", [](const Tensors& t) { return group_norm(t[0], 4); }, {input});
    const Tensor labels = randint(16, {4, 6, 6});
    check_runs("cross_entropy", [&](const Tensors& t) { return cross_entropy(t[0], labels); }, {input});
    check_runs("nll_loss", [&](const Tensors& t) { return nll_loss(t[0], labels); }, {input});
  }
  check_runs("layer_norm", [](const Tensors& t) { return layer_norm(t[0], {6}); }, {x.to(DType::f64)});
}

}  // namespace
}  // namespace reel::testing
