#include "ops/pooling.h"

#include <reel/internal/layout.h>

#include "cuda/cudnn/library.h"
#include "cuda/generated/windows.h"

// These calls are deprecated, but precompiled, unlike the graph API's resampling.
namespace reel::cuda::cudnn {
namespace {

using Mode = ops::Pooling::Mode;

/// Past this, some of cuDNN's kernels run out of grid.
constexpr std::int64_t kMaxBatch = 65535;

/// cuDNN has no indices, bins, dilation, divisor or ceil mode.
bool is_supported(const ops::Pooling& pooling, const Shape& input, const Shape& output) {
  for (std::size_t i = 0; i < pooling.window.rank; ++i) {
    const Window::Axis& axis = pooling.window.axes[i];
    if (axis.dilation != 1 || axis.span(output[2 + i]) > input[2 + i] + 2 * std::int64_t{axis.padding}) return false;
  }
  return !pooling.has_indices() && pooling.adaptive == 0 && pooling.divisor == 0 && input[0] <= kMaxBatch;
}

cudnnPoolingMode_t mode_of(const ops::Pooling& pooling) {
  if (pooling.mode == Mode::average_with_padding) return CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
  if (pooling.mode == Mode::average_without_padding) return CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  // The faster backward adds with atomics, which is exact and repeatable only where windows do not overlap.
  return pooling.overlaps() ? CUDNN_POOLING_MAX_DETERMINISTIC : CUDNN_POOLING_MAX;
}

/// A signal is an image of one row.
TensorDescriptor describe_images(const Access& images) {
  Shape shape = images.shape;
  if (shape.size() == 3) shape.insert(2, 1);
  if (shape.size() == 4) return describe(images.dtype, CUDNN_TENSOR_NHWC, shape);
  return describe(images.dtype, shape, dense_strides(shape, DimOrder::channels_last(shape.size())));
}

struct Descriptors {
  Owned<cudnnPoolingDescriptor_t, cudnnDestroyPoolingDescriptor> pooling =
      create<cudnnDestroyPoolingDescriptor>(cudnnCreatePoolingDescriptor);
  TensorDescriptor x;
  TensorDescriptor y;
  Blend blend;
  std::string description;

  Descriptors(const Instruction& instruction, const ops::Pooling& op, const Access& input, const Access& output)
      : x(describe_images(input)),
        y(describe_images(output)),
        blend(input.dtype == DType::f64),
        description(to_string(instruction)) {
    if (!is_supported(op, input.shape, output.shape)) throw Unsupported(description);
    const auto per_axis = [&](std::int32_t Window::Axis::* member) {
      std::vector<int> values(op.window.rank == 1 ? 1 : 0, Window::Axis{}.*member);
      for (std::size_t i = 0; i < op.window.rank; ++i) values.push_back(op.window.axes[i].*member);
      return values;
    };
    const std::vector<int> kernel = per_axis(&Window::Axis::kernel);
    check(cudnnSetPoolingNdDescriptor(pooling.get(), mode_of(op), CUDNN_PROPAGATE_NAN, static_cast<int>(kernel.size()),
                                      kernel.data(), per_axis(&Window::Axis::padding).data(),
                                      per_axis(&Window::Axis::stride).data()),
          description);
  }
};

KernelPtr forward(const Instruction& instruction) {
  const ops::Pooling& op = instruction.op.as<ops::Pool>()->pooling;
  Descriptors d(instruction, op, instruction.operands.front(), instruction.operands.back());
  const GeneratedKernelPtr repair = op.mode == Mode::max ? max_pool_repair_kernel(instruction) : nullptr;
  if (repair != nullptr) repair->load();
  return make_kernel(name_of(instruction), 0, [d = std::move(d), repair](Arguments arguments, std::byte* workspace) {
    const auto [x, y] = addresses<2>(arguments);
    check(cudnnPoolingForward(handle(), d.pooling.get(), d.blend.one, d.x.get(), x, d.blend.zero, d.y.get(), y),
          d.description);
    if (repair != nullptr) repair->launch(arguments, workspace);
  });
}

KernelPtr backward(const Instruction& instruction) {
  Descriptors d(instruction, instruction.op.as<ops::PoolBackward>()->pooling, instruction.operands.back(),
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
