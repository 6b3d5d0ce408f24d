#pragma once

#include <reel/nn/detail/any_layer.h>

#include <cstddef>
#include <utility>
#include <vector>

namespace reel::nn {

/// Calls its layers in order; with none, it returns its input. Their keys are "0", "1" and so on.
/// A layer is any model, function or lambda without captures that maps one tensor to another:
///
///     nn::Sequential mlp{nn::Flatten{}, nn::Linear{784, 128}, relu, nn::Linear{128, 10}};
class Sequential : detail::MoveOnly {
 public:
  Sequential();
  template <class... Layers>
    requires(!detail::OneOf<detail::AnyValue, Layers...>)  // That one stands for a whole Sequential.
  explicit(sizeof...(Layers) == 1) Sequential(Layers... layers) : Sequential() {
    (push_back(std::move(layers)), ...);
  }
  Sequential(Sequential&& other) noexcept;
  Sequential& operator=(Sequential&& other) noexcept;
  ~Sequential();

  template <class Layer>
  void push_back(Layer layer) {
    append({std::in_place, std::move(layer)});
  }

  [[nodiscard]] std::size_t size() const { return layers_.size(); }
  [[nodiscard]] bool empty() const { return layers_.empty(); }

  /// The layer at `index`. Throws unless there is one and it is a `Layer`.
  template <class Layer>
  [[nodiscard]] const Layer& at(std::size_t index) const {
    const Layer* layer = layer_at(index).template get_if<Layer>();
    if (layer == nullptr) throw_other_type(index, typeid(Layer));
    return *layer;
  }
  template <class Layer>
  [[nodiscard]] Layer& at(std::size_t index) {
    return const_cast<Layer&>(std::as_const(*this).template at<Layer>(index));
  }

  Tensor operator()(Tensor x) const;
  void fields(Fields& field);

 private:
  void append(detail::AnyLayer layer);
  [[nodiscard]] const detail::AnyLayer& layer_at(std::size_t index) const;
  [[noreturn]] static void throw_other_type(std::size_t index, const std::type_info& wanted);

  std::vector<detail::AnyLayer> layers_;
};

}  // namespace reel::nn
