#include "ops/softmax.h"

#include "cuda/cudnn/library.h"
#include "ops/lines.h"

namespace reel::cuda::cudnn {
namespace {

struct Descriptors {
  TensorDescriptor data;
  cudnnSoftmaxAlgorithm_t algorithm;
  cudnnSoftmaxMode_t mode;
  Blend blend;
  std::string description;

  Descriptors(const Instruction& instruction, const ops::Softmax& op)
      : algorithm(op.log ? CUDNN_SOFTMAX_LOG : CUDNN_SOFTMAX_ACCURATE),
        blend(instruction.operands[0].dtype == DType::f64),
        description(to_string(instruction)) {
    const Access& x = instruction.operands[0];
    const ops::Lines lines = ops::Lines::along(x, op.dim);
    if (lines.are_few_and_long()) throw Unsupported(description);
    data = describe(x.dtype, CUDNN_TENSOR_NCHW, {lines.outer, lines.length, lines.inner, 1});
    mode = lines.inner == 1 ? CUDNN_SOFTMAX_MODE_INSTANCE : CUDNN_SOFTMAX_MODE_CHANNEL;
  }
};

KernelPtr forward(const Instruction& instruction) {
  Descriptors d(instruction, *instruction.op.as<ops::Softmax>());
  return make_kernel(name_of(instruction), 0, [d = std::move(d)](Arguments arguments, std::byte* /*workspace*/) {
    const auto [x, y] = addresses<2>(arguments);
    check(
        cudnnSoftmaxForward(handle(), d.algorithm, d.mode, d.blend.one, d.data.get(), x, d.blend.zero, d.data.get(), y),
        d.description);
  });
}

KernelPtr backward(const Instruction& instruction) {
  Descriptors d(instruction, instruction.op.as<ops::SoftmaxBackward>()->forward);
  return make_kernel(name_of(instruction), 0, [d = std::move(d)](Arguments arguments, std::byte* /*workspace*/) {
    const auto [y, dy, dx] = addresses<3>(arguments);
    check(cudnnSoftmaxBackward(handle(), d.algorithm, d.mode, d.blend.one, d.data.get(), y, d.data.get(), dy,
                               d.blend.zero, d.data.get(), dx),
          d.description);
  });
}

}  // namespace

KernelPtr softmax(const Instruction& instruction) {
  if (instruction.op.as<ops::Softmax>() != nullptr) return forward(instruction);
  if (instruction.op.as<ops::SoftmaxBackward>() != nullptr) return backward(instruction);
  return nullptr;
}

}  // namespace reel::cuda::cudnn
