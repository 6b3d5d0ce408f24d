#pragma once

#include <reel/autograd/parameter.h>
#include <reel/core/tensor.h>

#include <functional>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

namespace reel {

struct GradcheckOptions {
  double eps = 1e-6;
  double atol = 1e-5;
  double rtol = 1e-3;
  /// Checks at most this many elements of each tensor, picked at random but the same each time. 0 stands for all.
  std::int64_t max_elements = 0;
};

/// The entry of the Jacobian that is furthest from its tolerance.
struct GradcheckReport {
  bool passed = true;
  std::size_t input = 0;
  Dims input_element;
  Dims output_element;
  double analytic = 0;
  double numeric = 0;
  /// Such as "input 0", or a parameter's path.
  std::string input_name{};

  operator bool() const { return passed; }
};

std::string to_string(const GradcheckReport& report);
std::ostream& operator<<(std::ostream& stream, const GradcheckReport& report);

namespace detail {

using TensorFunction = std::function<Tensor(const std::vector<Tensor>&)>;

/// `state` holds f64 tensors that `function` reads by itself. They are checked too, by changing them in place.
GradcheckReport gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                          const GradcheckOptions& options, const ParameterList& state = {});
GradcheckReport gradgradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                              const GradcheckOptions& options);
[[noreturn]] void throw_wrong_input_count(std::size_t count);

constexpr std::size_t kMaxSpreadInputs = 8;

/// Calls `function(inputs[0], inputs[1], ...)`.
template <class Function, class... Taken>
Tensor spread(Function& function, const std::vector<Tensor>& inputs, const Taken&... taken) {
  if constexpr (std::is_invocable_v<Function&, const Taken&...>) {
    if (inputs.size() == sizeof...(Taken)) return function(taken...);
  }
  if constexpr (sizeof...(Taken) < kMaxSpreadInputs) {
    if (inputs.size() > sizeof...(Taken)) return spread(function, inputs, taken..., inputs[sizeof...(Taken)]);
  }
  throw_wrong_input_count(inputs.size());
}

template <class Function>
TensorFunction taking_list(Function& function) {
  if constexpr (!std::is_invocable_v<Function&, const Tensor&> &&
                std::is_invocable_v<Function&, const std::vector<Tensor>&>) {
    return std::ref(function);
  } else {
    return [&function](const std::vector<Tensor>& all) { return spread(function, all); };
  }
}

}  // namespace detail

/// Compares the tape's Jacobian of `function` with central differences, for every floating input, in f64.
/// `function` takes one tensor for each input, or all of them as a `const std::vector<Tensor>&`, and returns a tensor.
/// It must use its arguments, not the inputs themselves, and give the same result at every call. The inputs are left as
/// they are.
template <class Function>
GradcheckReport gradcheck(Function function, const std::vector<Tensor>& inputs, const GradcheckOptions& options = {}) {
  return detail::gradcheck(detail::taking_list(function), inputs, options);
}

/// The same for second derivatives: it checks the backward pass, as a function of the inputs and of the output's
/// gradient, which counts as one more input. The report's output is the inputs' gradients, flattened and joined.
template <class Function>
GradcheckReport gradgradcheck(Function function, const std::vector<Tensor>& inputs,
                              const GradcheckOptions& options = {}) {
  return detail::gradgradcheck(detail::taking_list(function), inputs, options);
}

}  // namespace reel
