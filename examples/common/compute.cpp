#include "common/compute.h"

#include <fmt/core.h>
#include <reel/autograd.h>
#include <reel/core.h>

#include <memory>
#include <utility>

namespace reel::examples {

Step compile_unless_eager(const Compute& compute, Step step) {
  if (compute.eager) return step;
  return compile(std::move(step));
}

std::string_view Compute::precision_name() const {
  if (precision == DType::bf16) return "bf16";
  return precision == DType::f16 ? "fp16" : "fp32";
}

std::string describe(const Compute& compute) {
  return fmt::format("on {} in {}, {}", device_name(default_device()), compute.precision_name(),
                     compute.eager ? "eager" : "compiled");
}

Step descent_step(const Compute& compute, const Step& loss_of, optim::Optimizer& optimizer) {
  // Small gradients would underflow in f16. bf16 has the range of f32, and needs no scale.
  const auto scale = compute.precision == DType::f16 ? std::make_shared<LossScale>() : nullptr;
  Step step = [=, &optimizer](const Tensor& inputs, const Tensor& targets) {
    Autocast scope{compute.precision};
    Tape tape;
    Tensor loss = loss_of(inputs, targets);
    optimizer.step(scale ? tape.backward(loss, *scale) : tape.backward(loss));
    return loss;
  };
  return compile_unless_eager(compute, std::move(step));
}

Step training_step(const Compute& compute, Classifier net, optim::Optimizer& optimizer,
                   const CrossEntropyOptions& loss_options) {
  const Step loss_of = [=, net = std::move(net)](const Tensor& images, const Tensor& labels) {
    return cross_entropy(net(images), labels, loss_options);
  };
  return descent_step(compute, loss_of, optimizer);
}

Step evaluation_step(const Compute& compute, Classifier net) {
  auto step = [=, net = std::move(net)](const Tensor& images, const Tensor& labels) {
    Autocast scope{compute.precision};
    return sum(argmax(net(images), 1) == labels);
  };
  return compile_unless_eager(compute, std::move(step));
}

}  // namespace reel::examples
