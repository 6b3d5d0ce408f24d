#pragma once

#include <reel/nn/loss.h>
#include <reel/optim/optimizer.h>

#include <functional>
#include <string>
#include <string_view>

namespace reel::examples {

/// How a program computes on the default device, as its flags chose.
struct Compute {
  /// The type of products and convolutions. Weights and optimizer state are always f32.
  DType precision = DType::f32;
  bool eager = false;

  /// As the flag spells it: "fp32", "bf16" or "fp16".
  [[nodiscard]] std::string_view precision_name() const;
};

/// Such as "on CPU in fp32, compiled".
std::string describe(const Compute& compute);

/// Maps images to logits. Pass a model as `std::cref(net)`.
using Classifier = std::function<Tensor(const Tensor& images)>;
/// Maps a batch to one number, which stays on the device.
using Step = std::function<Tensor(const Tensor& images, const Tensor& labels)>;

Step compile_unless_eager(const Compute& compute, Step step);

/// Forward pass, backward pass and update. The step returns its loss, and refers to `optimizer`.
Step descent_step(const Compute& compute, const Step& loss_of, optim::Optimizer& optimizer);

/// The same, for the cross-entropy of a classifier.
Step training_step(const Compute& compute, Classifier net, optim::Optimizer& optimizer,
                   const CrossEntropyOptions& loss_options = {});

/// The step returns how many of the images `net` classifies correctly.
Step evaluation_step(const Compute& compute, Classifier net);

}  // namespace reel::examples
