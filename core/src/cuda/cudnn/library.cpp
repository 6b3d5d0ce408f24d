#include "cuda/cudnn/library.h"

#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>
#include <limits>

#include "cuda/generated/kernel.h"
#include "cuda/tuner.h"

namespace reel::cuda::cudnn {
namespace {

KernelPtr first_that_serves(const Instruction& instruction, Effort effort) {
  for (const auto make : {convolution, attention, norm_parameters, row_norm}) {
    if (KernelPtr kernel = make(instruction, effort)) return kernel;
  }
  for (const auto make : {activation, dropout, recurrent, ctc}) {
    if (KernelPtr kernel = make(instruction)) return kernel;
  }
  if (!std::ranges::all_of(instruction.operands, fits_descriptor)) return nullptr;
  for (const auto make : {batch_norm, local_response_norm, pooling, softmax, spatial_transformer}) {
    if (KernelPtr kernel = make(instruction)) {
      try_on_scratch(instruction, *kernel);
      return kernel;
    }
  }
  return nullptr;
}

}  // namespace

KernelPtr kernel_for_layer(const Instruction& instruction, Effort effort) {
  try {
    return first_that_serves(instruction, effort);
  } catch (const Unsupported&) {
    if (instruction.op.type().decompose == nullptr && generate_kernel(instruction) == nullptr) throw;
    return nullptr;
  }
}

bool fits_descriptor(const Access& operand) {
  const std::int64_t count = numel(operand.shape);
  return !operand.is_number && is_floating(operand.dtype) && count > 0 && count <= std::numeric_limits<int>::max() &&
         operand.alignment() == kVectorBytes;
}

cudnnDataType_t data_type(DType dtype) {
  constexpr cudnnDataType_t kTypes[] = {CUDNN_DATA_DOUBLE, CUDNN_DATA_FLOAT, CUDNN_DATA_BFLOAT16, CUDNN_DATA_HALF};
  return kTypes[static_cast<std::size_t>(dtype)];
}

cudnnHandle_t handle() {
  static auto* const kHandle = [] {
    cudnnHandle_t created = nullptr;
    check(cudnnCreate(&created), "cudnnCreate");
    return created;
  }();
  static cudaStream_t current = nullptr;
  if (cudaStream_t wanted = Context::get().stream(); wanted != current) {
    check(cudnnSetStream(kHandle, wanted), "cudnnSetStream");
    current = wanted;
  }
  return kHandle;
}

std::string version() { return fmt::format("cuDNN {}", cudnnGetVersion()); }

void check(cudnnStatus_t status, std::string_view what) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 1024> reason{};
  cudnnGetLastErrorString(reason.data(), reason.size());
  const std::string message = fmt::format("{}: {}: {}", what, cudnnGetErrorString(status), reason.data());
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) throw OutOfMemory(message);
  const int category = CUDNN_STATUS_CATEGORY(status);
  if (category == CUDNN_STATUS_NOT_SUPPORTED || category == CUDNN_STATUS_BAD_PARAM) throw Unsupported(message);
  throw Error(message);
}

TensorDescriptor describe(DType dtype, cudnnTensorFormat_t format, const Shape& shape) {
  auto descriptor = create<cudnnDestroyTensorDescriptor>(cudnnCreateTensorDescriptor);
  const auto size = [&](std::size_t dim) { return static_cast<int>(shape[dim]); };
  check(cudnnSetTensor4dDescriptor(descriptor.get(), format, data_type(dtype), size(0), size(1), size(2), size(3)),
        "cudnnSetTensor4dDescriptor");
  return descriptor;
}

TensorDescriptor describe(DType dtype, const Shape& shape, const Strides& strides) {
  auto descriptor = create<cudnnDestroyTensorDescriptor>(cudnnCreateTensorDescriptor);
  const std::vector<int> sizes(shape.begin(), shape.end());
  const std::vector<int> steps(strides.begin(), strides.end());
  check(cudnnSetTensorNdDescriptor(descriptor.get(), data_type(dtype), static_cast<int>(sizes.size()), sizes.data(),
                                   steps.data()),
        "cudnnSetTensorNdDescriptor");
  return descriptor;
}

TensorDescriptor describe_flat(const TensorSpec& spec) {
  return describe(spec.dtype, CUDNN_TENSOR_NCHW, {1, 1, 1, numel(spec.shape)});
}

}  // namespace reel::cuda::cudnn
