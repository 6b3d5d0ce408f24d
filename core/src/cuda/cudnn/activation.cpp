#include <reel/internal/layout.h>

#include <algorithm>
#include <cmath>

#include "cuda/cudnn/library.h"
#include "cuda/tuner.h"
#include "ops/map.h"

namespace reel::cuda::cudnn {
namespace {

using Kind = VendorActivation::Kind;

/// SiLU is left out, as cuDNN gives it a gradient of 0 at large inputs, where the true one is 1. So is ELU, for
/// which it computes exp(x) - 1, and loses every digit near zero.
cudnnActivationMode_t mode_of(Kind kind) {
  switch (kind) {
    case Kind::relu: return CUDNN_ACTIVATION_RELU;
    case Kind::sigmoid: return CUDNN_ACTIVATION_SIGMOID;
    case Kind::tanh: return CUDNN_ACTIVATION_TANH;
    case Kind::clipped_relu: return CUDNN_ACTIVATION_CLIPPED_RELU;
    case Kind::none: break;
  }
  return CUDNN_ACTIVATION_IDENTITY;
}

/// cuDNN passes a gradient on at the ceiling itself, so its backward pass gets the number just below.
double coefficient_of(const VendorActivation& activation, DType dtype) {
  const double ceiling = activation.coefficient;
  if (activation.pass == VendorActivation::Pass::forward) return ceiling;
  return dtype == DType::f64 ? std::nextafter(ceiling, 0.0) : std::nextafter(static_cast<float>(ceiling), 0.0F);
}

bool tensors_lie_alike(const Instruction& instruction) {
  const Access& result = instruction.operands.back();
  return std::ranges::all_of(instruction.operands, [&](const Access& each) {
    return each.is_number || (fits_descriptor(each) && each.dtype == result.dtype && each.shape == result.shape &&
                              has_strides(each, result.strides));
  });
}

}  // namespace

KernelPtr activation(const Instruction& instruction) {
  const auto* op = instruction.op.as<ops::Map>();
  if (op == nullptr || op->activation.kind == Kind::none || !tensors_lie_alike(instruction)) return nullptr;
  const bool backward = op->activation.pass == VendorActivation::Pass::backward;
  // The operands are x or y, in either order with any coefficient, then for backward dy, and last the result.
  const std::size_t value = instruction.operands[0].is_number ? 1 : 0;
  const std::size_t gradient = instruction.input_count - 1;

  const std::string description = to_string(instruction);
  auto function = create<cudnnDestroyActivationDescriptor>(cudnnCreateActivationDescriptor);
  check(cudnnSetActivationDescriptor(function.get(), mode_of(op->activation.kind), CUDNN_PROPAGATE_NAN,
                                     coefficient_of(op->activation, instruction.operands.back().dtype)),
        description);
  const Access& result = instruction.operands.back();
  const Blend blend(result.dtype == DType::f64);
  KernelPtr kernel = make_kernel(
      name_of(instruction), 0,
      [=, function = std::move(function), flat = describe_flat(result)](Arguments arguments, std::byte* /*workspace*/) {
        auto* const data = flat.get();
        const void* first = arguments[value].data;
        void* out = arguments.back().data;
        // Backward asks for both y and x, but each mode reads just the one that its formula keeps.
        check(backward
                  ? cudnnActivationBackward(handle(), function.get(), blend.one, data, first, data,
                                            arguments[gradient].data, data, first, blend.zero, data, out)
                  : cudnnActivationForward(handle(), function.get(), blend.one, data, first, blend.zero, data, out),
              description);
      });
  try_on_scratch(instruction, *kernel);
  return kernel;
}

}  // namespace reel::cuda::cudnn
