#pragma once

#include <reel/core/tensor.h>

#include <functional>
#include <type_traits>

namespace reel {

/// Takes a gradient, and returns the one to use in its place, or an undefined tensor to keep it.
using GradientHook = std::function<Tensor(const Tensor& gradient)>;

namespace detail {
void register_hook(const Tensor& x, const GradientHook& hook);
}

/// Has the open tapes that track `x` call `hook` with its whole gradient, before that goes any further. Without such a
/// tape it does nothing. A hook returns a new gradient of the same shape, or nothing. Hooks run in the order they were
/// registered, and end with the tape. Under a `LossScale` they see the true gradient, in at least f32.
template <class Hook>
void register_hook(const Tensor& x, Hook&& hook) {
  if constexpr (std::is_void_v<std::invoke_result_t<Hook&, const Tensor&>>) {
    detail::register_hook(x, [hook = std::forward<Hook>(hook)](const Tensor& gradient) mutable {
      hook(gradient);
      return Tensor();
    });
  } else {
    detail::register_hook(x, std::forward<Hook>(hook));
  }
}

}  // namespace reel
