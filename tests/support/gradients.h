#pragma once

#include <reel/autograd.h>

#include <functional>
#include <vector>

#include "support/kernels.h"
#include "support/testing.h"

namespace reel::testing {

using Function = std::function<Tensor(const Tensors&)>;

/// The result of `function`, and then the gradients, by each of the `inputs`, of its sum weighted by `weights_for` it.
inline Tensors result_and_gradients(const Function& function, const Tensors& inputs,
                                    const std::function<Tensor(const Tensor&)>& weights_for) {
  LossScale scale{{.init_scale = 1}};
  Tape tape;
  for (const Tensor& input : inputs) tape.watch(input);
  const Tensor y = function(inputs);
  const Gradients gradients = tape.backward(sum(y * weights_for(y)), scale);
  Tensors all{y};
  for (const Tensor& input : inputs) all.push_back(gradients[input]);
  return all;
}

inline Tensors result_and_gradients(const Function& function, const Tensors& inputs, const Tensor& weights) {
  return result_and_gradients(function, inputs, [&](const Tensor& /*y*/) { return weights; });
}

/// The weights are small multiples of a quarter, which every type holds exactly.
inline Tensors result_and_gradients(const Function& function, const Tensors& inputs) {
  return result_and_gradients(function, inputs, [](const Tensor& y) {
    const Tensor weights = (arange(y.numel(), {.device = y.device()}) * 5 % 7 - 2).view(y.shape()) / 4;
    return weights.to(widened(y.dtype()));
  });
}

/// Checks the result and the gradients against f64 on the CPU, to within `share` of the largest element of each. A GPU
/// is checked on cuDNN, and again once the ops are hot, when Reel's own kernels may have taken over.
inline void check_against_f64(const Function& function, const Tensors& inputs, double share) {
  Tensors exact_inputs;
  for (const Tensor& input : inputs) exact_inputs.push_back(input.to(Device::cpu, DType::f64).clone());
  const Tensors exact = result_and_gradients(function, exact_inputs);
  const auto check = [&](const std::string& stage) {
    const Tensors actual = result_and_gradients(function, inputs);
    for (std::size_t i = 0; i < exact.size(); ++i) {
      INFO(stage, ", tensor ", i);
      const double largest = std::max(amax(abs(exact[i])).item<double>(), 1e-3);
      CHECK_CLOSE_TOL(actual[i], exact[i], Tolerance{.absolute = share * largest});
    }
  };
  if (default_device() == Device::cuda) {
    {
      const VendorKernels vendor;
      check("on cuDNN");
    }
    for (int call = 0; call < 9; ++call) result_and_gradients(function, inputs);
  }
  check("as chosen");
}

}  // namespace reel::testing
