#include "cuda/cudnn/library.h"
#include "ops/norm.h"

// These calls are deprecated, but precompiled; the graph API compiles a batch norm for up to a second for each shape.
namespace reel::cuda::cudnn {
namespace {

constexpr cudnnBatchNormOps_t kPlain = CUDNN_BATCHNORM_OPS_BN;

struct Descriptors {
  TensorDescriptor data;
  TensorDescriptor channels;
  cudnnBatchNormMode_t mode = CUDNN_BATCHNORM_SPATIAL;
  Blend blend;
  std::string description;

  explicit Descriptors(const Instruction& instruction)
      : blend(instruction.operands[0].dtype == DType::f64), description(to_string(instruction)) {
    constexpr std::int64_t kMaxBatch = 65535;
    const Access& x = instruction.operands[0];
    const auto [samples, channel_count, pixels, planar] = ops::NormExtents(x);
    if (samples > kMaxBatch) throw Unsupported(description);
    const bool is_flat = x.shape.size() == 2;
    const std::int64_t width = is_flat ? 1 : x.shape.back();
    data = describe(x.dtype, planar || is_flat ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC,
                    {samples, channel_count, pixels / width, width});
    channels = describe(widened(x.dtype), CUDNN_TENSOR_NCHW, {1, channel_count, 1, 1});
    if (is_flat) {
      mode = CUDNN_BATCHNORM_PER_ACTIVATION;
    } else if (!planar && ops::norm_of(instruction.op) != nullptr) {
      mode = CUDNN_BATCHNORM_SPATIAL_PERSISTENT;
    }
  }

  /// With no reserve space, forward and backward share only the statistics, and either may be decomposed alone.
  void require_no_reserve() const {
    std::size_t bytes = 0;
    check(cudnnGetBatchNormalizationTrainingExReserveSpaceSize(handle(), mode, kPlain, nullptr, data.get(), &bytes),
          description);
    if (bytes > 0) throw Unsupported(description);
  }
};

KernelPtr training(const Instruction& instruction) {
  Descriptors d(instruction);
  d.require_no_reserve();
  std::size_t bytes = 0;
  check(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(handle(), d.mode, kPlain, d.data.get(), nullptr,
                                                                 d.data.get(), d.channels.get(), nullptr, &bytes),
        d.description);
  const double eps = ops::norm_of(instruction.op)->eps;
  return make_kernel(name_of(instruction), static_cast<std::int64_t>(bytes),
                     [d = std::move(d), eps, bytes](Arguments arguments, std::byte* workspace) {
                       const auto [x, weight, bias, y, inverse_deviation, mean] = addresses<6>(arguments);
                       check(cudnnBatchNormalizationForwardTrainingEx(
                                 handle(), d.mode, kPlain, d.blend.one, d.blend.zero, d.data.get(), x, nullptr, nullptr,
                                 d.data.get(), y, d.channels.get(), weight, bias, 0, nullptr, nullptr, eps, mean,
                                 inverse_deviation, nullptr, workspace, bytes, nullptr, 0),
                             d.description);
                     });
}

KernelPtr backward(const Instruction& instruction) {
  Descriptors d(instruction);
  d.require_no_reserve();
  std::size_t bytes = 0;
  check(cudnnGetBatchNormalizationBackwardExWorkspaceSize(handle(), d.mode, kPlain, d.data.get(), nullptr, d.data.get(),
                                                          nullptr, d.data.get(), d.channels.get(), nullptr, &bytes),
        d.description);
  const double eps = ops::norm_of(instruction.op)->eps;
  return make_kernel(
      name_of(instruction), static_cast<std::int64_t>(bytes),
      [d = std::move(d), eps, bytes](Arguments arguments, std::byte* workspace) {
        const auto [dy, x, weight, inverse_deviation, mean, dx, dweight, dbias] = addresses<8>(arguments);
        check(cudnnBatchNormalizationBackwardEx(
                  handle(), d.mode, kPlain, d.blend.one, d.blend.zero, d.blend.one, d.blend.zero, d.data.get(), x,
                  nullptr, nullptr, d.data.get(), dy, nullptr, nullptr, d.data.get(), dx, d.channels.get(), weight,
                  nullptr, dweight, dbias, eps, mean, inverse_deviation, nullptr, workspace, bytes, nullptr, 0),
              d.description);
      });
}

KernelPtr inference(const Instruction& instruction) {
  const double eps = instruction.op.as<ops::BatchNormInference>()->eps;
  return make_kernel(name_of(instruction), 0,
                     [d = Descriptors(instruction), eps](Arguments arguments, std::byte* /*workspace*/) {
                       const auto [x, weight, bias, mean, variance, y] = addresses<6>(arguments);
                       check(cudnnBatchNormalizationForwardInference(handle(), d.mode, d.blend.one, d.blend.zero,
                                                                     d.data.get(), x, d.data.get(), y, d.channels.get(),
                                                                     weight, bias, mean, variance, eps),
                             d.description);
                     });
}

}  // namespace

KernelPtr batch_norm(const Instruction& instruction) {
  if (instruction.op.as<ops::BatchNormInference>() != nullptr) return inference(instruction);
  const ops::Norm* op = ops::norm_of(instruction.op);
  if (op == nullptr || !op->spans_batch()) return nullptr;
  return instruction.op.as<ops::Norm>() != nullptr ? training(instruction) : backward(instruction);
}

}  // namespace reel::cuda::cudnn
