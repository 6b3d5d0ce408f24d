#include "ops/pooling.h"

#include "cuda/cudnn/library.h"
#include "cuda/generated/max_pool.h"

// These calls are deprecated, but precompiled, unlike the graph API's resampling.
namespace reel::cuda::cudnn {
namespace {

cudnnPoolingMode_t mode_of(const ops::Pool& op) {
  if (op.mode == ops::Pool::Mode::average_with_padding) return CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
  if (op.mode == ops::Pool::Mode::average_without_padding) return CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  // The faster backward adds with atomics, which is exact and repeatable only where windows do not overlap.
  return op.window.overlaps() ? CUDNN_POOLING_MAX_DETERMINISTIC : CUDNN_POOLING_MAX;
}

struct Descriptors {
  Owned<cudnnPoolingDescriptor_t, cudnnDestroyPoolingDescriptor> pooling =
      create<cudnnDestroyPoolingDescriptor>(cudnnCreatePoolingDescriptor);
  TensorDescriptor x;
  TensorDescriptor y;
  Blend blend;
  std::string description;

  Descriptors(const Instruction& instruction, const ops::Pool& op, const Access& input, const Access& output)
      : x(describe(input.dtype, CUDNN_TENSOR_NHWC, input.shape)),
        y(describe(output.dtype, CUDNN_TENSOR_NHWC, output.shape)),
        blend(input.dtype == DType::f64),
        description(to_string(instruction)) {
    const ops::Window& window = op.window;
    const bool overhangs = window.count(ops::image_size(input.shape)) != ops::image_size(output.shape);
    if (overhangs) throw Unsupported(description);  // cuDNN has no ceil mode.
    check(cudnnSetPooling2dDescriptor(pooling.get(), mode_of(op), CUDNN_PROPAGATE_NAN, window.kernel.h, window.kernel.w,
                                      window.padding.h, window.padding.w, window.stride.h, window.stride.w),
          description);
  }
};

KernelPtr forward(const Instruction& instruction) {
  const ops::Pool& op = *instruction.op.as<ops::Pool>();
  Descriptors d(instruction, op, instruction.operands[0], instruction.operands[1]);
  const GeneratedKernelPtr repair = op.mode == ops::Pool::Mode::max ? max_pool_repair_kernel(instruction) : nullptr;
  if (repair != nullptr) repair->load();
  return make_kernel(name_of(instruction), 0, [d = std::move(d), repair](Arguments arguments, std::byte* workspace) {
    const auto [x, y] = addresses<2>(arguments);
    check(cudnnPoolingForward(handle(), d.pooling.get(), d.blend.one, d.x.get(), x, d.blend.zero, d.y.get(), y),
          d.description);
    if (repair != nullptr) repair->launch(arguments, workspace);
  });
}

KernelPtr backward(const Instruction& instruction) {
  Descriptors d(instruction, instruction.op.as<ops::PoolBackward>()->forward, instruction.operands.back(),
                instruction.operands[0]);
  return make_kernel(name_of(instruction), 0, [d = std::move(d)](Arguments arguments, std::byte* /*workspace*/) {
    void* dy = arguments.front().data;
    void* dx = arguments.back().data;
    // An average's gradient depends on neither x nor y, so the tape has not kept them; these have their shapes.
    const void* x = arguments.size() > 2 ? arguments[1].data : dx;
    const void* y = arguments.size() > 2 ? arguments[2].data : dy;
    check(cudnnPoolingBackward(handle(), d.pooling.get(), d.blend.one, d.y.get(), y, d.y.get(), dy, d.x.get(), x,
                               d.blend.zero, d.x.get(), dx),
          d.description);
  });
}

}  // namespace

KernelPtr pooling(const Instruction& instruction) {
  if (instruction.op.as<ops::Pool>() != nullptr) return forward(instruction);
  if (instruction.op.as<ops::PoolBackward>() != nullptr) return backward(instruction);
  return nullptr;
}

}  // namespace reel::cuda::cudnn
