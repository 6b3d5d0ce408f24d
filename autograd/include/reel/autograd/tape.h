#pragma once

#include <reel/autograd/gradients.h>
#include <reel/autograd/loss_scale.h>
#include <reel/core/tensor.h>

#include <functional>
#include <memory>
#include <vector>

namespace reel {

struct BackwardOptions {
  /// The tensors to differentiate by, which may be results as well. By default, all that are watched.
  std::vector<Tensor> wrt{};
  /// Keeps the tape open, with all that it saved, for another `backward`.
  bool retain = false;
  /// Called with each wanted tensor and its gradient as soon as that is complete.
  std::function<void(const Tensor& x, const Tensor& gradient)> on_gradient{};
};

class TapeRecord;

/// Records this thread's ops on watched tensors, from its construction until `backward` or its destruction.
/// Trainable parameters are always watched. Tapes nest: an outer one records an inner one's backward pass.
class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// Asks for the gradient of the floating tensor `x`, through the ops that follow.
  void watch(const Tensor& x);

  /// Whether `x` is watched, or was computed on this tape from something that is.
  [[nodiscard]] bool tracks(const Tensor& x) const;

  /// Differentiates the one-element `loss`, freeing saved tensors on the way.
  /// Throws if the pass goes through f16, which needs the overload with a `LossScale`.
  Gradients backward(const Tensor& loss, const BackwardOptions& options = {});
  /// The gradients come back unscaled, with `finite()` set.
  Gradients backward(const Tensor& loss, LossScale& scale, const BackwardOptions& options = {});

 private:
  Gradients run_backward(const Tensor& loss, LossScale* scale, const BackwardOptions& options);

  std::unique_ptr<TapeRecord> record_;  ///< Null once the tape is closed.
};

}  // namespace reel
