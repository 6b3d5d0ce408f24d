#include "ops/batch_norm.h"

#include <reel/internal/layout.h>

#include "cuda/cudnn/library.h"

// These calls are deprecated, but precompiled; the graph API compiles a batch norm for up to a second for each shape.
namespace reel::cuda::cudnn {
namespace {

constexpr cudnnBatchNormOps_t kPlain = CUDNN_BATCHNORM_OPS_BN;
constexpr cudnnBatchNormMode_t kTrainingMode = CUDNN_BATCHNORM_SPATIAL_PERSISTENT;

struct Descriptors {
  TensorDescriptor data;
  TensorDescriptor channels;
  Blend blend;
  std::string description;

  explicit Descriptors(const Instruction& instruction)
      : blend(instruction.operands[0].dtype == DType::f64), description(to_string(instruction)) {
    constexpr std::int64_t kMaxBatch = 65535;
    const Access& x = instruction.operands[0];
    if (x.shape[0] > kMaxBatch) throw Unsupported(description);
    const std::int64_t width = x.shape.size() > 2 ? x.shape.back() : 1;
    const std::int64_t height = numel(x.shape) / (x.shape[0] * x.shape[1] * width);
    data = describe(x.dtype, CUDNN_TENSOR_NHWC, {x.shape[0], x.shape[1], height, width});
    channels = describe(widened(x.dtype), CUDNN_TENSOR_NCHW, {1, x.shape[1], 1, 1});
  }

  /// With no reserve space, forward and backward share only the statistics, and either may be decomposed alone.
  void require_no_reserve() const {
    std::size_t bytes = 0;
    check(cudnnGetBatchNormalizationTrainingExReserveSpaceSize(handle(), kTrainingMode, kPlain, nullptr, data.get(),
                                                               &bytes),
          description);
    if (bytes > 0) throw Unsupported(description);
  }
};

KernelPtr training(const Instruction& instruction) {
  Descriptors d(instruction);
  d.require_no_reserve();
  std::size_t bytes = 0;
  check(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(handle(), kTrainingMode, kPlain, d.data.get(), nullptr,
                                                                 d.data.get(), d.channels.get(), nullptr, &bytes),
        d.description);
  const double eps = instruction.op.as<ops::BatchNorm>()->eps;
  return make_kernel(name_of(instruction), static_cast<std::int64_t>(bytes),
                     [d = std::move(d), eps, bytes](Arguments arguments, std::byte* workspace) {
                       const auto [x, weight, bias, y, mean, inverse_deviation] = addresses<6>(arguments);
                       check(cudnnBatchNormalizationForwardTrainingEx(
                                 handle(), kTrainingMode, kPlain, d.blend.one, d.blend.zero, d.data.get(), x, nullptr,
                                 nullptr, d.data.get(), y, d.channels.get(), weight, bias, 0, nullptr, nullptr, eps,
                                 mean, inverse_deviation, nullptr, workspace, bytes, nullptr, 0),
                             d.description);
                     });
}

KernelPtr backward(const Instruction& instruction) {
  Descriptors d(instruction);
  d.require_no_reserve();
  std::size_t bytes = 0;
  check(cudnnGetBatchNormalizationBackwardExWorkspaceSize(handle(), kTrainingMode, kPlain, d.data.get(), nullptr,
                                                          d.data.get(), nullptr, d.data.get(), d.channels.get(),
                                                          nullptr, &bytes),
        d.description);
  const double eps = instruction.op.as<ops::BatchNormBackward>()->eps;
  return make_kernel(
      name_of(instruction), static_cast<std::int64_t>(bytes),
      [d = std::move(d), eps, bytes](Arguments arguments, std::byte* workspace) {
        const auto [dy, x, weight, mean, inverse_deviation, dx, dweight, dbias] = addresses<8>(arguments);
        check(cudnnBatchNormalizationBackwardEx(
                  handle(), kTrainingMode, kPlain, d.blend.one, d.blend.zero, d.blend.one, d.blend.zero, d.data.get(),
                  x, nullptr, nullptr, d.data.get(), dy, nullptr, nullptr, d.data.get(), dx, d.channels.get(), weight,
                  nullptr, dweight, dbias, eps, mean, inverse_deviation, nullptr, workspace, bytes, nullptr, 0),
              d.description);
      });
}

KernelPtr inference(const Instruction& instruction) {
  const double eps = instruction.op.as<ops::BatchNormInference>()->eps;
  return make_kernel(
      name_of(instruction), 0, [d = Descriptors(instruction), eps](Arguments arguments, std::byte* /*workspace*/) {
        const auto [x, weight, bias, mean, variance, y] = addresses<6>(arguments);
        check(cudnnBatchNormalizationForwardInference(handle(), CUDNN_BATCHNORM_SPATIAL, d.blend.one, d.blend.zero,
                                                      d.data.get(), x, d.data.get(), y, d.channels.get(), weight, bias,
                                                      mean, variance, eps),
              d.description);
      });
}

}  // namespace

KernelPtr batch_norm(const Instruction& instruction) {
  if (instruction.op.as<ops::BatchNorm>() != nullptr) return training(instruction);
  if (instruction.op.as<ops::BatchNormBackward>() != nullptr) return backward(instruction);
  if (instruction.op.as<ops::BatchNormInference>() != nullptr) return inference(instruction);
  return nullptr;
}

}  // namespace reel::cuda::cudnn
