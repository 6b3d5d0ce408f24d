#pragma once

#include <cudnn.h>

#include <string>
#include <string_view>

#include "cuda/context.h"
#include "runtime/backend.h"

// The layers' kernels on cuDNN.
namespace reel::cuda::cudnn {

/// Null for an op that cuDNN has no primitive for, and where it has a limit.
KernelPtr kernel_for_layer(const Instruction& instruction, Effort effort);

// Each of these serves a group of ops, and returns null for any other. At a limit of cuDNN's it returns null too, or
// throws `Unsupported`.
KernelPtr convolution(const Instruction& instruction, Effort effort);
KernelPtr attention(const Instruction& instruction, Effort effort);
KernelPtr norm_parameters(const Instruction& instruction, Effort effort);
KernelPtr row_norm(const Instruction& instruction, Effort effort);
KernelPtr activation(const Instruction& instruction);
KernelPtr dropout(const Instruction& instruction);
KernelPtr recurrent(const Instruction& instruction);
KernelPtr ctc(const Instruction& instruction);
// These see only operands that `fits_descriptor`, and their kernels are tried once on scratch memory.
KernelPtr batch_norm(const Instruction& instruction);
KernelPtr local_response_norm(const Instruction& instruction);
KernelPtr pooling(const Instruction& instruction);
KernelPtr softmax(const Instruction& instruction);
KernelPtr spatial_transformer(const Instruction& instruction);

VendorDropout& vendor_dropout();
VendorRecurrent* vendor_recurrent();

/// The calls that take tensor descriptors count in `int`, and their fast kernels assume aligned addresses.
bool fits_descriptor(const Access& operand);
cudnnDataType_t data_type(DType dtype);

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
/// A tensor of three or more dimensions, with any strides.
TensorDescriptor describe(DType dtype, const Shape& shape, const Strides& strides);
/// A dense tensor of any layout, as one run of elements.
TensorDescriptor describe_flat(const TensorSpec& spec);

}  // namespace reel::cuda::cudnn
