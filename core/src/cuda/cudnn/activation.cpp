#include <reel/internal/layout.h>

#include <algorithm>
#include <optional>

#include "cuda/cudnn/library.h"
#include "ops/map.h"

namespace reel::cuda::cudnn {
namespace {

/// The formulas, by name, that cuDNN has a mode for. Each one's derivative takes the result and the gradient.
/// SiLU is left out, as cuDNN gives it a gradient of 0 at large inputs, where the true one is 1.
std::optional<cudnnActivationMode_t> mode_of(std::string_view formula) {
  if (formula == "relu") return CUDNN_ACTIVATION_RELU;
  if (formula == "sigmoid") return CUDNN_ACTIVATION_SIGMOID;
  if (formula == "tanh") return CUDNN_ACTIVATION_TANH;
  return std::nullopt;
}

bool lie_alike(const Instruction& instruction) {
  const Access& result = instruction.operands.back();
  return std::ranges::all_of(instruction.inputs(), [&](const Access& input) {
    return input.dtype == result.dtype && input.shape == result.shape && has_strides(input, result.strides);
  });
}

}  // namespace

KernelPtr activation(const Instruction& instruction) {
  if (instruction.op.as<ops::Map>() == nullptr) return nullptr;
  constexpr std::string_view kBackward = "_backward";
  std::string_view formula = instruction.op.name();
  const bool backward = formula.ends_with(kBackward);
  if (backward) formula.remove_suffix(kBackward.size());
  const std::optional<cudnnActivationMode_t> mode = mode_of(formula);
  if (!mode || !lie_alike(instruction)) return nullptr;

  const std::string description = to_string(instruction);
  auto function = create<cudnnDestroyActivationDescriptor>(cudnnCreateActivationDescriptor);
  check(cudnnSetActivationDescriptor(function.get(), *mode, CUDNN_PROPAGATE_NAN, 0), description);
  const Access& result = instruction.operands.back();
  const Blend blend(result.dtype == DType::f64);
  return make_kernel(
      name_of(instruction), 0,
      [=, function = std::move(function), flat = describe_flat(result)](Arguments arguments, std::byte* /*workspace*/) {
        auto* const data = flat.get();
        const void* first = arguments[0].data;
        void* out = arguments.back().data;
        // Backward asks for both y and x, but y can stand for x: it has the same sign, and no mode needs more.
        check(backward
                  ? cudnnActivationBackward(handle(), function.get(), blend.one, data, first, data, arguments[1].data,
                                            data, first, blend.zero, data, out)
                  : cudnnActivationForward(handle(), function.get(), blend.one, data, first, blend.zero, data, out),
              description);
      });
}

}  // namespace reel::cuda::cudnn
