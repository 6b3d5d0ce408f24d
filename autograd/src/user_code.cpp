#include "user_code.h"

#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

namespace reel {

LentGradient::LentGradient(Tensor gradient)
    : gradient_(std::move(gradient)), version_(gradient_.impl()->storage->version()) {}

void LentGradient::require_unchanged(const char* borrower) const {
  if (gradient_.impl()->storage->version() == version_) return;
  fail("backward: {} modified the gradient {} in place, but other tensors may share it: return a new one", borrower,
       gradient_.shape());
}

void detail::register_hook(const Tensor& x, const GradientHook& hook) {
  require_floating("register_hook", "the tensor", x);
  OpObserver::notify_all(HookOp{{}, &hook}, {&x, 1}, {});
}

}  // namespace reel
