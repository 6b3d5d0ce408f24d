#pragma once

#include <reel/core/tensor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace reel {

using Tensors = std::vector<Tensor>;

/// What passes from a custom function's forward to its backward.
struct FunctionContext {
  /// Forward fills it with any tensors. The tape checks that none is overwritten meanwhile.
  Tensors saved;
  /// For backward: whether each input's gradient is wanted.
  std::vector<bool> needs_gradient;
};

/// An op with a backward pass of your own:
///
///   const CustomFunction cube{
///       "cube",
///       [](FunctionContext& context, const Tensors& x) -> Tensors {
///         context.saved = x;
///         return {x[0] * x[0] * x[0]};
///       },
///       [](const FunctionContext& context, const Tensors& dy) -> Tensors {
///         return {3 * square(context.saved[0]) * dy[0]};
///       }};
///   Tensor y = cube(x);
///
/// Tapes do not see inside forward, so every tracked tensor that it reads must be an input. Backward gets a gradient
/// for each output (zeros where the loss does not depend on it), and returns one for each input (undefined for none).
/// It can be differentiated in turn if it reads only saved inputs and outputs; otherwise that is an error.
class CustomFunction {
 public:
  using Forward = std::function<Tensors(FunctionContext& context, const Tensors& inputs)>;
  using Backward = std::function<Tensors(const FunctionContext& context, const Tensors& gradients)>;

  CustomFunction(std::string name, Forward forward, Backward backward);

  [[nodiscard]] Tensors apply(const Tensors& inputs) const;

  /// For a function with one output.
  template <std::derived_from<Tensor>... Inputs>
  Tensor operator()(const Inputs&... inputs) const {
    return only_output(apply({inputs...}));
  }

 private:
  struct Definition;
  class Call;

  [[nodiscard]] Tensor only_output(const Tensors& outputs) const;

  std::shared_ptr<const Definition> definition_;
};

}  // namespace reel
