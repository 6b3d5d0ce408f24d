#pragma once

#include <reel/autograd/gradients.h>
#include <reel/autograd/parameter.h>

#include <string>
#include <vector>

namespace reel::optim {

/// What all optimizers share: the parameters, their state, the learning rate, and the rules of a step.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// Updates every parameter that is trainable and has a gradient, unless `gradients.finite()` is false.
  /// Throws, changing nothing, if a parameter was replaced in its model since this optimizer was made.
  void step(const Gradients& gradients);

  [[nodiscard]] double lr() const { return lr_; }
  /// Free under `compile`, too: the rate is an input of the plan.
  void set_lr(double lr);

 protected:
  /// Parameters of one dtype on one device, which one op updates.
  struct Batch {
    Operand finite;
    std::vector<Tensor> gradients{};
    /// Each parameter, followed by its state.
    std::vector<Tensor> targets{};
  };

  Optimizer(const char* name, ParameterList parameters, double lr);
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;

  /// Gives each parameter a tensor of zeros in at least f32: one value for each element, or a single one.
  void add_elementwise_state();
  void add_scalar_state();
  void require_in_range(const char* option, double value, double limit) const;

 private:
  virtual void update(const Batch& batch) const = 0;

  struct Slot {
    ParameterRef parameter;
    std::vector<Tensor> state;
  };

  const char* name_;
  std::vector<Slot> slots_;
  double lr_ = 0;
};

}  // namespace reel::optim
