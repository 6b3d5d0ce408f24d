#include "ops/local_response_norm.h"

#include "cuda/cudnn/library.h"
#include "ops/norm.h"

namespace reel::cuda::cudnn {
namespace {

constexpr cudnnLRNMode_t kMode = CUDNN_LRN_CROSS_CHANNEL_DIM1;

struct Descriptors {
  TensorDescriptor data;
  Owned<cudnnLRNDescriptor_t, cudnnDestroyLRNDescriptor> window =
      create<cudnnDestroyLRNDescriptor>(cudnnCreateLRNDescriptor);
  Blend blend;
  std::string description;

  Descriptors(const Instruction& instruction, const ops::LocalResponseNorm& op)
      : blend(instruction.operands[0].dtype == DType::f64), description(to_string(instruction)) {
    // cuDNN puts the longer side of an even window after the channel, and PyTorch before it.
    if (op.size % 2 == 0 || op.size > CUDNN_LRN_MAX_N || op.k < CUDNN_LRN_MIN_K || op.beta < CUDNN_LRN_MIN_BETA) {
      throw Unsupported(description);
    }
    const Access& x = instruction.operands[0];
    const auto [samples, channels, pixels, planar] = ops::NormExtents(x);
    data = describe(x.dtype, planar ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC,
                    {samples, channels, pixels / x.shape.back(), x.shape.back()});
    check(cudnnSetLRNDescriptor(window.get(), static_cast<unsigned>(op.size), op.alpha, op.beta, op.k), description);
  }
};

KernelPtr forward(const Instruction& instruction, const ops::LocalResponseNorm& op) {
  return make_kernel(name_of(instruction), 0,
                     [d = Descriptors(instruction, op)](Arguments arguments, std::byte* /*workspace*/) {
                       const auto [x, y] = addresses<2>(arguments);
                       check(cudnnLRNCrossChannelForward(handle(), d.window.get(), kMode, d.blend.one, d.data.get(), x,
                                                         d.blend.zero, d.data.get(), y),
                             d.description);
                     });
}

KernelPtr backward(const Instruction& instruction, const ops::LocalResponseNorm& op) {
  return make_kernel(
      name_of(instruction), 0, [d = Descriptors(instruction, op)](Arguments arguments, std::byte* /*workspace*/) {
        const auto [x, y, dy, dx] = addresses<4>(arguments);
        check(cudnnLRNCrossChannelBackward(handle(), d.window.get(), kMode, d.blend.one, d.data.get(), y, d.data.get(),
                                           dy, d.data.get(), x, d.blend.zero, d.data.get(), dx),
              d.description);
      });
}

}  // namespace

KernelPtr local_response_norm(const Instruction& instruction) {
  if (const auto* op = instruction.op.as<ops::LocalResponseNorm>()) return forward(instruction, *op);
  if (const auto* op = instruction.op.as<ops::LocalResponseNormBackward>()) return backward(instruction, op->forward);
  return nullptr;
}

}  // namespace reel::cuda::cudnn
