#pragma once

#include <cudnn.h>

#include <string>
#include <string_view>

#include "cuda/context.h"
#include "runtime/backend.h"

// The layers' kernels on cuDNN. Each function returns null where cuDNN has a limit, and the op is then decomposed.
namespace reel::cuda::cudnn {

/// Null for an op that cuDNN has no primitive for, too.
KernelPtr kernel_for_layer(const Instruction& instruction, Effort effort);

KernelPtr convolution(const Instruction& instruction, Effort effort);
KernelPtr batch_norm(const Instruction& instruction);
KernelPtr batch_norm_backward(const Instruction& instruction);
KernelPtr batch_norm_inference(const Instruction& instruction);
KernelPtr pooling(const Instruction& instruction);
KernelPtr pooling_backward(const Instruction& instruction);
KernelPtr softmax(const Instruction& instruction);
KernelPtr softmax_backward(const Instruction& instruction);
KernelPtr activation(const Instruction& instruction);
KernelPtr dropout(const Instruction& instruction);
VendorDropout& vendor_dropout();

/// Set to launch on the context's stream. Needs the context's lock.
cudnnHandle_t handle();
/// Such as "cuDNN 91900".
std::string version();

/// Throws with cuDNN's own reason unless `status` is success: `Unsupported` where it refused the request.
void check(cudnnStatus_t status, std::string_view what);

template <auto kDestroy, class Descriptor>
Owned<Descriptor, kDestroy> create(cudnnStatus_t (*creator)(Descriptor*)) {
  Descriptor descriptor = nullptr;
  check(creator(&descriptor), "creating a descriptor");
  return Owned<Descriptor, kDestroy>(descriptor);
}

inline std::string name_of(const Instruction& instruction) { return std::string("cudnn ") + instruction.op.name(); }

template <std::size_t kCount>
std::array<void*, kCount> addresses(Arguments arguments) {
  std::array<void*, kCount> result{};
  for (std::size_t i = 0; i < kCount; ++i) result[i] = arguments[i].data;
  return result;
}

using TensorDescriptor = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

/// A dense tensor of `shape`, given as [N, C, H, W] whatever the format.
TensorDescriptor describe(DType dtype, cudnnTensorFormat_t format, const Shape& shape);
/// A dense tensor of any layout, as one run of elements.
TensorDescriptor describe_flat(const TensorSpec& spec);

}  // namespace reel::cuda::cudnn
