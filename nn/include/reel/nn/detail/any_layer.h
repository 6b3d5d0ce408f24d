#pragma once

#include <reel/nn/fields.h>

#include <memory>
#include <type_traits>
#include <utility>

namespace reel::nn::detail {

template <class T>
concept FunctionPointer = std::is_function_v<std::remove_pointer_t<T>>;

/// Owns a model of any type, or a function, that maps one tensor to another.
class AnyLayer {
 public:
  template <class Layer>
  AnyLayer(std::in_place_t /*tag*/, Layer layer) {
    if constexpr (!std::is_invocable_r_v<Tensor, Layer&, Tensor>) {
      static_assert(kAllowed<Layer>,
                    "reel: a layer of a Sequential must take one Tensor and return one. Wrap a function that has "
                    "more arguments in a lambda");
    } else if constexpr (!FunctionPointer<Layer> && !std::is_empty_v<Layer> && !std::is_aggregate_v<Layer> &&
                         !requires(Fields& field) { layer.fields(field); }) {
      static_assert(kAllowed<Layer>,
                    "reel: Sequential cannot look inside this callable, which could hide parameters. Use a lambda "
                    "that captures nothing, a plain struct, or a class with `void fields(nn::Fields& field)`");
    } else {
      held_ = std::unique_ptr<Interface>(new Holder<Layer>(std::move(layer)));
    }
  }

  Tensor operator()(Tensor x) const { return held_->call(std::move(x)); }
  [[nodiscard]] Node node() const { return held_->node(); }
  [[nodiscard]] AnyLayer shallow_copy() const { return held_->copy(); }

  /// The layer if it is a `Layer`, otherwise null.
  template <class Layer>
  [[nodiscard]] Layer* get_if() const {
    auto* holder = dynamic_cast<Holder<Layer>*>(held_.get());
    return holder != nullptr ? std::addressof(holder->layer) : nullptr;
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual Tensor call(Tensor x) = 0;
    virtual Node node() = 0;
    virtual AnyLayer copy() = 0;
  };

  template <class Layer>
  struct Holder final : Interface {
    explicit Holder(Layer&& value) : layer(std::move(value)) {}

    Tensor call(Tensor x) override { return layer(std::move(x)); }
    Node node() override {
      if constexpr (FunctionPointer<Layer>) {
        return {nullptr, [](void* /*address*/, Walker& /*walker*/) {}};
      } else {
        return node_of(layer);
      }
    }
    AnyLayer copy() override {
      if constexpr (FunctionPointer<Layer>) {
        return {std::in_place, layer};
      } else {
        return {std::in_place, detail::shallow_copy(layer)};
      }
    }

    Layer layer;
  };

  std::unique_ptr<Interface> held_;
};

}  // namespace reel::nn::detail
