#include "ops/ctc.h"

#include <reel/internal/layout.h>

#include "cuda/cudnn/library.h"
#include "cuda/generated/ctc.h"
#include "cuda/tuner.h"

namespace reel::cuda::cudnn {
namespace {

constexpr int kMaxLabels = 255;
constexpr cudnnCTCLossAlgo_t kAlgorithm = CUDNN_CTC_LOSS_ALGO_DETERMINISTIC;

struct Descriptors {
  Owned<cudnnCTCLossDescriptor_t, cudnnDestroyCTCLossDescriptor> loss =
      create<cudnnDestroyCTCLossDescriptor>(cudnnCreateCTCLossDescriptor);
  TensorDescriptor scores;
  std::size_t workspace_bytes = 0;
  std::string description;

  explicit Descriptors(const Instruction& instruction) : description(to_string(instruction)) {
    const Shape& shape = instruction.operands[0].shape;
    scores = describe(DType::f32, shape, dense_strides(shape));
    check(cudnnSetCTCLossDescriptor_v9(loss.get(), CUDNN_DATA_FLOAT, CUDNN_LOSS_NORMALIZATION_SOFTMAX,
                                       CUDNN_CTC_ZERO_OOB_GRADIENTS, kMaxLabels),
          description);
    check(
        cudnnGetCTCLossWorkspaceSize_v8(handle(), kAlgorithm, loss.get(), scores.get(), scores.get(), &workspace_bytes),
        description);
  }
};

bool within_limits(const Instruction& instruction) {
  constexpr std::int64_t kMaxBatch = 65535;
  const Access& x = instruction.operands[0];
  return instruction.op.as<ops::Ctc>()->blank == 0 && x.dtype == DType::f32 && x.shape[1] <= kMaxBatch &&
         x.shape[2] > 1 && instruction.operands[1].shape[1] - element::kCtcHeader <= kMaxLabels &&
         fits_descriptor({dense_spec(x.shape, x.dtype, x.device)}) &&
         fits_descriptor({dense_spec({x.shape[0], x.shape[1], 2 * kMaxLabels + 1}, x.dtype, x.device)});
}

}  // namespace

// Of cuDNN's two calls, this is the one that reads labels and lengths on the device, so a graph sees them change.
KernelPtr ctc(const Instruction& instruction) {
  if (instruction.op.as<ops::Ctc>() == nullptr || !within_limits(instruction)) return nullptr;
  const auto d = std::make_shared<const Descriptors>(instruction);
  const auto launch = [d](const CtcExchange& with) {
    check(cudnnCTCLoss_v8(handle(), kAlgorithm, d->loss.get(), d->scores.get(), with.logits, with.labels,
                          with.label_lengths, with.input_lengths, with.costs, d->scores.get(), with.gradient,
                          d->workspace_bytes, with.workspace),
          d->description);
  };
  const GeneratedKernelPtr kernel =
      ctc_kernel_around(instruction, {name_of(instruction), static_cast<std::int64_t>(d->workspace_bytes), launch});
  kernel->load();
  try_on_scratch(instruction, *kernel);
  return kernel;
}

}  // namespace reel::cuda::cudnn
