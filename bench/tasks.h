#pragma once

#include <reel/reel.h>

#include <functional>
#include <memory>

// What a step does with its models, as peers/tasks.py defines it. `precision` is that of products and convolutions.
namespace reel::bench {

struct Task {
  /// Owns its models, optimizers and batch, and is not yet compiled. Returns the loss, or the logits of an inference.
  std::function<Tensor()> step;
  std::int64_t parameters = 0;
};

using MakeOptimizer = std::unique_ptr<optim::Optimizer> (*)(ParameterList parameters);

/// Descends on the cross-entropy.
Task classification(DType precision, nn::Sequential model, const data::Batch& batch, MakeOptimizer make_optimizer);

/// The same on a part of the batch, whose size goes through all that there are before one comes again.
Task classification_of_any_size(DType precision, nn::Sequential model, const data::Batch& batch,
                                MakeOptimizer make_optimizer);

/// Descends on the CTC loss of inputs [T, N, features] against targets [N, S]. All frames and labels count.
Task transcription(DType precision, nn::Sequential model, const data::Batch& batch, MakeOptimizer make_optimizer);

/// Makes images from fresh noise, updates the discriminator on them and on `real`, and then updates the generator.
Task adversarial(DType precision, nn::Sequential generator, nn::Sequential discriminator, const Tensor& real,
                 std::int64_t noise_width, MakeOptimizer make_optimizer);

/// A forward pass in evaluation mode.
Task inference(DType precision, nn::Sequential model, const Tensor& inputs);

}  // namespace reel::bench
