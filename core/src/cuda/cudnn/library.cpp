#include "cuda/cudnn/library.h"

#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>
#include <limits>

#include "cuda/tuner.h"
#include "ops/batch_norm.h"
#include "ops/conv.h"
#include "ops/dropout.h"
#include "ops/map.h"
#include "ops/pooling.h"
#include "ops/softmax.h"

namespace reel::cuda::cudnn {
namespace {

/// The calls that take tensor descriptors count in `int`, and their fast kernels assume aligned addresses.
bool fits_descriptor(const Access& operand) {
  const std::int64_t count = numel(operand.shape);
  return !operand.is_number && is_floating(operand.dtype) && count > 0 && count <= std::numeric_limits<int>::max() &&
         operand.alignment() == kVectorBytes;
}

KernelPtr kernel_on_descriptors(const Instruction& instruction) {
  const Op& op = instruction.op;
  if (op.as<ops::BatchNorm>() != nullptr) return batch_norm(instruction);
  if (op.as<ops::BatchNormBackward>() != nullptr) return batch_norm_backward(instruction);
  if (op.as<ops::BatchNormInference>() != nullptr) return batch_norm_inference(instruction);
  if (op.as<ops::Pool>() != nullptr) return pooling(instruction);
  if (op.as<ops::PoolBackward>() != nullptr) return pooling_backward(instruction);
  if (op.as<ops::Softmax>() != nullptr) return softmax(instruction);
  if (op.as<ops::SoftmaxBackward>() != nullptr) return softmax_backward(instruction);
  if (op.as<ops::Map>() != nullptr) return activation(instruction);
  return nullptr;
}

}  // namespace

KernelPtr kernel_for_layer(const Instruction& instruction, Effort effort) {
  const Op& op = instruction.op;
  if (op.as<ops::Conv>() != nullptr) return convolution(instruction, effort);
  if (op.as<ops::Dropout>() != nullptr || op.as<ops::DropoutBackward>() != nullptr) return dropout(instruction);
  if (!std::ranges::all_of(instruction.operands, fits_descriptor)) return nullptr;
  try {
    KernelPtr kernel = kernel_on_descriptors(instruction);
    if (kernel != nullptr) try_on_scratch(instruction, *kernel);
    return kernel;
  } catch (const Unsupported&) {
    return nullptr;
  }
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
  constexpr cudnnDataType_t kTypes[] = {CUDNN_DATA_DOUBLE, CUDNN_DATA_FLOAT, CUDNN_DATA_BFLOAT16, CUDNN_DATA_HALF};
  auto descriptor = create<cudnnDestroyTensorDescriptor>(cudnnCreateTensorDescriptor);
  const auto size = [&](std::size_t dim) { return static_cast<int>(shape[dim]); };
  check(cudnnSetTensor4dDescriptor(descriptor.get(), format, kTypes[static_cast<std::size_t>(dtype)], size(0), size(1),
                                   size(2), size(3)),
        "cudnnSetTensor4dDescriptor");
  return descriptor;
}

TensorDescriptor describe_flat(const TensorSpec& spec) {
  return describe(spec.dtype, CUDNN_TENSOR_NCHW, {1, 1, 1, numel(spec.shape)});
}

}  // namespace reel::cuda::cudnn
