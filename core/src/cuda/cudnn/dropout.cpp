#include "ops/dropout.h"

#include <reel/internal/apply.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <limits>
#include <map>

#include "cuda/cudnn/library.h"
#include "cuda/tuner.h"
#include "plan/recorder.h"

namespace reel::cuda::cudnn {
namespace {

auto new_descriptor() { return create<cudnnDestroyDropoutDescriptor>(cudnnCreateDropoutDescriptor); }

std::int64_t state_bytes() {
  std::size_t bytes = 0;
  check(cudnnDropoutGetStatesSize(handle(), &bytes), "cudnnDropoutGetStatesSize");
  return static_cast<std::int64_t>(bytes);
}

std::int64_t mask_bytes(const TensorSpec& x) {
  std::size_t bytes = 0;
  check(cudnnDropoutGetReserveSpaceSize(describe_flat(x).get(), &bytes), "cudnnDropoutGetReserveSpaceSize");
  return static_cast<std::int64_t>(bytes);
}

class CudnnDropout final : public VendorDropout {
 public:
  std::optional<std::int64_t> reserve_bytes(const TensorSpec& x) override {
    const std::int64_t count = numel(x.shape);
    if (count == 0 || count > std::numeric_limits<int>::max() || !supports(x.dtype)) return std::nullopt;
    return mask_bytes(x);
  }

  Tensor new_state(std::uint64_t seed) override {
    const auto lock = Context::get().lock();
    const plan::UseRecorder at_once(nullptr);
    Tensor state = new_tensor(dense_spec({state_bytes()}, DType::u8, Device::cuda));
    check(cudnnSetDropoutDescriptor(new_descriptor().get(), handle(), 0, data_of(state), state.numel(), seed),
          "cudnnSetDropoutDescriptor");
    return state;
  }

 private:
  /// Which types cuDNN takes depends on its version, and only a launch tells.
  bool supports(DType dtype) {
    const auto lock = Context::get().lock();
    if (const auto known = supported_.find(dtype); known != supported_.end()) return known->second;
    const Access values{dense_spec({64}, dtype, Device::cuda)};
    const Access state{dense_spec({state_bytes()}, DType::u8, Device::cuda)};
    try {
      const Access mask{dense_spec({mask_bytes(values)}, DType::u8, Device::cuda)};
      const Instruction trial{ops::Dropout{0.5, mask.shape[0]}, Device::cuda, {values, state, values, mask}, 1, 1};
      try_on_scratch(trial, *dropout(trial));
    } catch (const Unsupported&) {
      return supported_[dtype] = false;
    }
    return supported_[dtype] = true;
  }

  std::map<DType, bool> supported_;
};

}  // namespace

VendorDropout& vendor_dropout() {
  static auto* const kDropout = new CudnnDropout;
  return *kDropout;
}

KernelPtr dropout(const Instruction& instruction) {
  const auto* forward = instruction.op.as<ops::Dropout>();
  if (forward == nullptr && instruction.op.as<ops::DropoutBackward>() == nullptr) return nullptr;
  const auto p = static_cast<float>(forward != nullptr ? forward->p : instruction.op.as<ops::DropoutBackward>()->p);
  const std::size_t state = forward != nullptr ? 1 : 2;
  const std::size_t mask = forward != nullptr ? 3 : 1;
  const std::size_t result = forward != nullptr ? 2 : 3;
  const auto call = forward != nullptr ? cudnnDropoutForward : cudnnDropoutBackward;
  return make_kernel(
      name_of(instruction), 0,
      [=, descriptor = new_descriptor(), data = describe_flat(instruction.operands[0]), state_size = state_bytes(),
       mask_size = instruction.operands[mask].shape[0],
       description = to_string(instruction)](Arguments arguments, std::byte* /*workspace*/) {
        // Restoring only points the descriptor at the state, which advances on the device.
        check(cudnnRestoreDropoutDescriptor(descriptor.get(), handle(), p, arguments[state].data, state_size, 0),
              description);
        check(call(handle(), descriptor.get(), data.get(), arguments[0].data, data.get(), arguments[result].data,
                   arguments[mask].data, mask_size),
              description);
      });
}

}  // namespace reel::cuda::cudnn
