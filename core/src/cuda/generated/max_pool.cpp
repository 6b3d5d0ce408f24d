#include "cuda/generated/max_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "ops/pooling.h"

namespace reel::cuda {
namespace {

/// Forward takes (x, y), and backward (dy, x, y, dx).
class MaxPoolKernel final : public GeneratedKernel {
 public:
  MaxPoolKernel(const Instruction& instruction, const ops::Window& window, const char* method)
      : GeneratedKernel(instruction.op.name()),
        backward_(instruction.input_count > 1),
        window_(window),
        input_(ops::image_size(instruction.operands[backward_ ? 1 : 0].shape)),
        output_(ops::image_size(instruction.operands[backward_ ? 2 : 1].shape)) {
    const Access& written = instruction.operands.back();
    const std::int64_t channels = written.shape[1];
    std::int64_t width = widest_pack(written.dtype);
    const auto fits = [&](const Access& operand) { return packs_align(operand, {&channels, 1}, width); };
    while (!std::ranges::all_of(instruction.operands, fits)) width /= 2;
    packs_per_pixel_ = channels / width;
    threads_ = numel(written.shape) / width;
    define("max_pool.cuh",
           fmt::format("MaxPoolKernel<{}, {}, {}, {}>", element_type(written.dtype),
                       element_type(widened(written.dtype)), index_type(instruction), width),
           {{fmt::format("max_pool2d_{}", method), fmt::format("{}()", method)}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    const Arguments x_and_y = arguments.subspan(backward_ ? 1 : 0);
    fields.add(x_and_y[0].data, x_and_y[1].data, arguments.front().data, arguments.back().data, threads_,
               packs_per_pixel_);
    for (const auto axis : {&Size2::h, &Size2::w}) {
      fields.add(input_.*axis, output_.*axis, window_.kernel.*axis, window_.stride.*axis, window_.padding.*axis);
    }
    launch_threads(threads_, fields);
  }

  bool backward_;
  ops::Window window_;
  Size2 input_;
  Size2 output_;
  std::int64_t packs_per_pixel_ = 0;
  std::int64_t threads_ = 0;
};

}  // namespace

GeneratedKernelPtr pool_kernel(const Instruction& instruction) {
  const auto* forward = instruction.op.as<ops::Pool>();
  const auto* backward = instruction.op.as<ops::PoolBackward>();
  if (forward == nullptr && backward == nullptr) return nullptr;
  const ops::Pool& op = backward != nullptr ? backward->forward : *forward;
  // Coordinates within an image are 32 bits wide.
  constexpr std::int64_t kMaxSide = 1 << 28;
  const Size2 image = backward != nullptr ? backward->image : ops::image_size(instruction.operands[0].shape);
  if (op.mode != ops::Pool::Mode::max || std::max(image.h, image.w) > kMaxSide) return nullptr;
  return std::make_shared<MaxPoolKernel>(instruction, op.window, backward != nullptr ? "backward" : "forward");
}

GeneratedKernelPtr max_pool_repair_kernel(const Instruction& instruction) {
  return std::make_shared<MaxPoolKernel>(instruction, instruction.op.as<ops::Pool>()->window, "repair");
}

}  // namespace reel::cuda
