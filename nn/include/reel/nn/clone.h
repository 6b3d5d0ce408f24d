#pragma once

#include <reel/nn/model.h>

namespace reel::nn {

namespace detail {
/// Replaces each parameter and buffer by a new one with the same values.
void unshare(ModelRef model);
}  // namespace detail

/// A model with the same settings, modes, values, ties and frozen flags, that shares no state with `model`.
/// No other thread may use `model` meanwhile.
template <class Model>
[[nodiscard]] Model clone(const Model& model) {
  Model copy = detail::shallow_copy(const_cast<Model&>(model));
  detail::unshare(copy);
  return copy;
}

}  // namespace reel::nn
