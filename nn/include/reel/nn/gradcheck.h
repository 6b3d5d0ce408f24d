#pragma once

#include <reel/autograd/gradcheck.h>
#include <reel/nn/clone.h>

namespace reel::nn {

/// `gradcheck` by every trainable parameter of a model and every floating input. `forward` takes a model and one
/// tensor for each input: `[](Net& net, const Tensor& x, const Tensor& y) { return cross_entropy(net(x), y); }`.
/// It gets an f64 clone, so `model` stays as it is. Each element costs two calls: see `max_elements`.
template <class Model, class Forward>
GradcheckReport gradcheck(const Model& model, Forward forward, const std::vector<Tensor>& inputs,
                          const GradcheckOptions& options = {}) {
  Model copy = clone(model);
  to(copy, DType::f64);
  ParameterList trainable = parameters(copy);
  std::erase_if(trainable, [](const ParameterRef& parameter) { return !parameter.trainable(); });
  auto bound = [&](const auto&... tensors) -> std::invoke_result_t<Forward&, Model&, decltype(tensors)...> {
    return forward(copy, tensors...);
  };
  return reel::detail::gradcheck(reel::detail::taking_list(bound), inputs, options, trainable);
}

}  // namespace reel::nn
