#include "cuda/generated/attention_mask.h"

#include <fmt/core.h>

#include "cuda/generated/sampling.h"
#include "ops/attention.h"

namespace reel::cuda {
namespace {

Shape rows_of(Shape shape) {
  shape[3] = 1;
  return shape;
}

class AttentionBiasKernel final : public GeneratedKernel {
 public:
  AttentionBiasKernel(const Instruction& instruction, const ops::AttentionBias& op)
      : GeneratedKernel(instruction.op.name()),
        op_(op),
        mask_(instruction.operands[0]),
        rows_(Walk::over(rows_of(mask_.shape), std::array{mask_.strides, Strides{0, 0, 1, 0}}, std::nullopt)) {
    const std::int64_t width = packs_along(mask_, 3) ? widest_pack(mask_.dtype) : 1;
    define(
        "attention_mask.cuh",
        fmt::format("AttentionBiasKernel<{}, {}, {}, {}, {}, {}>", element_type(mask_.dtype), element_type(op.dtype),
                    element_type(widened(promote(mask_.dtype, op.dtype))), index_type(instruction), rows_.rank, width),
        {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    constexpr std::int64_t kWarp = 32;
    launch_threads(rows_.count * kWarp, Fields().add(arguments[0].data, arguments[1].data, mask_.shape[3],
                                                     mask_.strides[3], op_.width, op_.is_causal, rows_));
  }

  ops::AttentionBias op_;
  Access mask_;
  Walk rows_;
};

class BlindQueryKernel final : public GeneratedKernel {
 public:
  explicit BlindQueryKernel(const Instruction& instruction)
      : GeneratedKernel("blind_queries"),
        keys_(instruction.operands[3].shape[3]),
        width_(instruction.outputs()[0].shape[3]) {
    const Access& bias = instruction.operands[3];
    const std::span<const Access> results = instruction.outputs();
    queries_ = Walk::over(results[1].shape,
                          std::array{broadcast_strides(bias, bias.shape), results[0].strides, results[1].strides}, 2);
    define(
        "attention_mask.cuh",
        fmt::format("BlindQueryKernel<{}, {}, {}>", element_type(bias.dtype), index_type(instruction), queries_.rank),
        {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    const Arguments results = arguments.last(2);
    launch_threads(queries_.count,
                   Fields().add(arguments[3].data, results[0].data, results[1].data, keys_, width_, queries_));
  }

  std::int64_t keys_;
  std::int64_t width_;
  Walk queries_;
};

}  // namespace

GeneratedKernelPtr attention_bias_kernel(const Instruction& instruction) {
  return std::make_shared<AttentionBiasKernel>(instruction, *instruction.op.as<ops::AttentionBias>());
}

GeneratedKernelPtr blind_query_kernel(const Instruction& instruction) {
  return std::make_shared<BlindQueryKernel>(instruction);
}

}  // namespace reel::cuda
