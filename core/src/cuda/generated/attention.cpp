#include "ops/attention.h"

#include <fmt/core.h>
#include <reel/internal/layout.h>

#include <algorithm>

#include "cuda/generated/attention_mask.h"

namespace reel::cuda {
namespace {

constexpr std::int64_t kBlockRows = 128;
constexpr std::int64_t kSummaryBytes = 16;
/// A warp keeps its rows in registers.
constexpr std::int64_t kMaxWidth = 128;

std::int64_t widest_head(const Instruction& instruction) {
  return std::max(instruction.operands[0].shape[3], instruction.operands[2].shape[3]);
}

class AttentionKernel final : public GeneratedKernel {
 public:
  AttentionKernel(const Instruction& instruction, const ops::Attention& op, bool is_backward)
      : GeneratedKernel(instruction.op.name()), op_(op), operands_(instruction.operands) {
    const std::int64_t width = round_up(widest_head(instruction), 32);
    std::vector<Entry> entries{{"attention", "forward()"}};
    bool has_packs = is_packed(0) && is_packed(1) && is_packed(2);
    if (is_backward) {
      has_packs = has_packs && is_packed(instruction.input_count - 1);
      entries = {{"attention_of_queries", "query_gradient()"},
                 {"attention_of_keys", fmt::format("key_gradients<true, {}>()", width <= 64)}};
      if (width > 64) entries.push_back({"attention_of_values", "key_gradients<false, true>()"});
      set_workspace_bytes(numel(operands_[0].shape) / operands_[0].shape[3] * kSummaryBytes);
    }
    launches_ = entries.size();
    define("attention.cuh",
           fmt::format("AttentionKernel<{}, {}, {}, {}>", width, has_packs ? 4 : 1, op.is_causal, op.has_bias),
           entries);
  }

  [[nodiscard]] int least_architecture() const override { return 80; }

 private:
  [[nodiscard]] bool is_packed(std::size_t index) const {
    const Access& operand = operands_[index];
    return operand.strides[3] == 1 && operand.shape[3] % 4 == 0 &&
           packs_align(operand, std::span(operand.strides.begin(), 3), 4);
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    Fields fields;
    std::size_t next = 0;
    // The device's struct has room for every operand, in the instruction's order.
    for (std::size_t place = 0; place < 10; ++place) {
      const bool is_present = next < operands_.size() && (place != 3 || op_.has_bias);
      const Access& operand = operands_[is_present ? next : 0];
      fields.add(is_present ? arguments[next++].data : nullptr, operand.shape[2], operand.shape[3]);
      for (const std::int64_t stride : broadcast_strides(operand, operand.shape)) fields.add(stride);
    }
    const Shape& key = operands_[1].shape;
    fields.add(workspace, key[0], key[1], operands_[0].shape[1] / key[1],
               std::bit_cast<std::int64_t>(static_cast<double>(op_.scale)));
    for (std::size_t entry = 0; entry < launches_; ++entry) {
      const Shape& owned = entry == 0 ? operands_[0].shape : key;
      launch_entry(entry, dim3(owned[0] * owned[1] * ceil_div(owned[2], kBlockRows)), dim3(kBlockThreads), fields);
    }
  }

  ops::Attention op_;
  std::vector<Access> operands_;
  std::size_t launches_ = 0;
};

}  // namespace

GeneratedKernelPtr attention_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::AttentionBias>() != nullptr) return attention_bias_kernel(instruction);
  const auto* backward = instruction.op.as<ops::AttentionBackward>();
  const auto* op = backward != nullptr ? &backward->forward : instruction.op.as<ops::Attention>();
  if (op == nullptr || instruction.operands[0].dtype != DType::f32 || widest_head(instruction) > kMaxWidth) {
    return nullptr;
  }
  // Rows, blocks and the places in a bias are counted in 32 bits.
  const auto is_countable = [](const Access& operand) { return numel(operand.shape) / operand.shape[3] < (1 << 30); };
  if (!std::ranges::all_of(instruction.operands, is_countable)) return nullptr;
  if (op->has_bias && instruction.operands[3].shape[2] * instruction.operands[3].strides[2] >= (std::int64_t{1} << 32))
    return nullptr;
  return std::make_shared<AttentionKernel>(instruction, *op, backward != nullptr);
}

}  // namespace reel::cuda
