#pragma once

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
};

/// The entry of the Jacobian that is furthest from its tolerance.
struct GradcheckReport {
  bool passed = true;
  std::size_t input = 0;
  Dims input_element;
  Dims output_element;
  double analytic = 0;
  double numeric = 0;

  operator bool() const { return passed; }
};

std::string to_string(const GradcheckReport& report);
std::ostream& operator<<(std::ostream& stream, const GradcheckReport& report);

namespace detail {

using TensorFunction = std::function<Tensor(const std::vector<Tensor>&)>;

GradcheckReport gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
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

}  // namespace detail

/// Compares the tape's Jacobian of `function` with central differences, for every floating input, in f64.
/// `function` takes one tensor for each input, or all of them as a `const std::vector<Tensor>&`, and returns a tensor.
/// It must use its arguments, not the inputs themselves, and give the same result at every call. The inputs are left as
/// they are.
template <class Function>
GradcheckReport gradcheck(Function function, const std::vector<Tensor>& inputs, const GradcheckOptions& options = {}) {
  if constexpr (!std::is_invocable_v<Function&, const Tensor&> &&
                std::is_invocable_v<Function&, const std::vector<Tensor>&>) {
    return detail::gradcheck(function, inputs, options);
  } else {
    return detail::gradcheck([&](const std::vector<Tensor>& all) { return detail::spread(function, all); }, inputs,
                             options);
  }
}

}  // namespace reel
