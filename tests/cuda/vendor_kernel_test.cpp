#include <reel/autograd.h>
#include <reel/nn/loss.h>

#include <functional>

#include "runtime/kernel.h"
#include "support/kernels.h"
#include "support/testing.h"

namespace reel::testing {
namespace {

struct Layer {
  std::function<Tensor(const Tensor&)> forward;
  std::vector<std::string> kernels;
};

std::vector<Layer> layers() {
  const auto filters = [](const Tensor& x) { return x.narrow(2, 0, 3).narrow(3, 0, 3); };
  const auto normalize = [](const Tensor& x, bool training) {
    const TensorOptions wide{.dtype = widened(x.dtype())};
    return batch_norm(x, zeros({16}, wide), ones({16}, wide), {}, {}, {.training = training});
  };
  return {
      {[=](const Tensor& x) { return conv2d(x, filters(x)); },
       {"cudnn conv2d", "cudnn conv2d_input_gradient", "cudnn conv2d_weight_gradient"}},
      {[](const Tensor& x) { return conv1d(x.flatten(2), x.flatten(2).narrow(2, 0, 3)); },
       {"cudnn conv1d", "cudnn conv1d_input_gradient", "cudnn conv1d_weight_gradient"}},
      {[=](const Tensor& x) { return conv3d(x.unsqueeze(2), filters(x).unsqueeze(2)); },
       {"cudnn conv3d", "cudnn conv3d_input_gradient", "cudnn conv3d_weight_gradient"}},
      {[=](const Tensor& x) { return conv_transpose2d(x, filters(x).transpose(0, 1), {}, {.stride = 2}); },
       {"cudnn conv_transpose2d", "cudnn conv2d", "cudnn conv2d_weight_gradient"}},
      {[](const Tensor& x) { return max_pool1d(x.flatten(2), 2); }, {"cudnn max_pool1d", "cudnn max_pool1d_backward"}},
      {[](const Tensor& x) { return avg_pool3d(x.unflatten(2, {2, 3}), 2); },
       {"cudnn avg_pool3d", "cudnn avg_pool3d_backward"}},
      {[](const Tensor& x) { return clipped_relu(x, 2); }, {"cudnn clipped_relu", "cudnn clipped_relu_backward"}},
      {[=](const Tensor& x) { return normalize(x, true); }, {"cudnn batch_norm", "cudnn batch_norm_backward"}},
      {[=](const Tensor& x) { return normalize(x, false); }, {"cudnn batch_norm_inference"}},
      {[](const Tensor& x) { return dropout(x); }, {"cudnn dropout", "cudnn dropout_backward"}},
      {[](const Tensor& x) { return max_pool2d(x, 2); }, {"cudnn max_pool2d", "cudnn max_pool2d_backward"}},
      {[](const Tensor& x) { return avg_pool2d(x, 3); }, {"cudnn avg_pool2d", "cudnn avg_pool2d_backward"}},
      {[](const Tensor& x) { return adaptive_avg_pool2d(x, 1); }, {"cudnn avg_pool2d", "cudnn avg_pool2d_backward"}},
      {[](const Tensor& x) { return softmax(x, 1); }, {"cudnn softmax", "cudnn softmax_backward"}},
      {[](const Tensor& x) { return log_softmax(x.flatten(1), 1); },
       {"cudnn log_softmax", "cudnn log_softmax_backward"}},
      {[](const Tensor& x) { return relu(x); }, {"cudnn relu", "cudnn relu_backward"}},
      {[](const Tensor& x) { return sigmoid(x); }, {"cudnn sigmoid", "cudnn sigmoid_backward"}},
      {[](const Tensor& x) { return tanh(x); }, {"cudnn tanh", "cudnn tanh_backward"}},
      {[](const Tensor& x) { return linear(x.flatten(1), x.flatten(1)); }, {"cublasLt matmul"}},
  };
}

CUDA_TEST("each layer runs its library's primitive, forward and backward") {
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::f16}) {
    for (const Layer& layer : layers()) {
      const Tensor x = randn({8, 16, 6, 6}, {.dtype = dtype}).channels_last();
      const auto step = [&] {
        LossScale scale{{.init_scale = 1}};
        Tape tape;
        tape.watch(x);
        tape.backward(sum(square(layer.forward(x))), scale);
      };
      const std::set<std::string> launched = kernels_launched_by(step);
      for (const std::string& kernel : layer.kernels) {
        if (dtype == DType::bf16 && kernel.starts_with("cudnn dropout")) continue;  // cuDNN has none.
        CHECK_MESSAGE(launched.contains(kernel), kernel, " did not run for ", to_string(dtype));
      }
    }
  }
}

CUDA_TEST("a replayed step launches no kernel from the host") {
  const Tensor weight = randn({16, 16, 3, 3});
  const auto step = compile([&](const Tensor& x) { return mean(relu(conv2d(x, weight))); });
  const Tensor x = randn({8, 16, 6, 6});
  for (int call = 0; call < kCallsToReplay; ++call) step(x);
  const KernelTrace trace;
  const Tensor replayed = step(x);
  CHECK(trace.names().empty());
  CHECK_CLOSE(replayed, mean(relu(conv2d(x, weight))));
}

DEVICE_TEST("batch statistics stay accurate when a channel's mean is far above its deviation") {
  for (const DType dtype : {DType::f32, DType::f16}) {
    const Tensor x = (randn({64, 16, 16, 16}) + 500).to(dtype).channels_last();
    const Tensor running_mean = zeros({16});
    const Tensor running_var = ones({16});
    batch_norm(x, running_mean, running_var, {}, {}, {.training = true, .momentum = 1});
    CHECK(allclose(running_mean, mean(x.to(DType::f64), {0, 2, 3}), 1e-5));
    CHECK(allclose(running_var, var(x.to(DType::f64), {0, 2, 3}), 1e-3));
  }
}

}  // namespace
}  // namespace reel::testing
