#include "plan/work.h"

#include <reel/internal/fail.h>

#include <algorithm>

#include "ops/attention.h"
#include "ops/epilogue.h"
#include "ops/fused.h"
#include "ops/map.h"
#include "plan/passes/dataflow.h"
#include "plan/passes/row_table.h"
#include "runtime/backend.h"

namespace reel::plan {
namespace {

double multiplications_of(const Instruction& instruction) {
  const auto count = [&](std::size_t operand) {
    return static_cast<double>(numel(instruction.operands[operand].shape));
  };
  const Op& op = instruction.op;
  if (const auto* product = ops::matmul_of(op)) {
    const ops::MatrixLayout b(instruction.operands[1]);
    return count(0) * static_cast<double>(product->transpose_b ? b.rows : b.columns);
  }
  if (const std::optional<ops::Conv> conv = ops::conv_of(op)) {
    const ops::Conv::Roles roles = conv->roles(instruction.input_count);
    return count(roles.y) * count(roles.w) / static_cast<double>(instruction.operands[roles.w].shape[0]);
  }
  const auto* backward = op.as<ops::AttentionBackward>();
  const auto* attention = backward != nullptr ? &backward->forward : op.as<ops::Attention>();
  if (attention == nullptr) return 0;
  const double products = (backward != nullptr ? 5.0 : 2.0) / (attention->is_causal ? 2 : 1);
  return products * count(0) * static_cast<double>(instruction.operands[1].shape[2]);
}

std::int64_t bytes_of(const Instruction& instruction) {
  std::int64_t bytes = 0;
  for (const Access& operand : instruction.operands) bytes += distinct_bytes(operand);
  if (const std::optional<RowTable> table = RowTable::of(instruction)) {
    for (const auto& [sources, targets] : table->rows) {
      for (std::size_t i = 0; i < targets.size(); ++i) {
        if (table->formula->reads(table->shared.size() + sources.size() + i)) bytes += distinct_bytes(targets[i]);
      }
    }
  }
  return bytes;
}

std::string operands_of(const Instruction& instruction) {
  if (const auto* fused = instruction.op.as<ops::Fused>()) {
    return fmt::format("{}, {} in and {} out", fused->shape, instruction.input_count, instruction.target_count);
  }
  if (const auto* rows = instruction.op.as<ops::ForEach>()) {
    return fmt::format("{} sets of tensors", rows->row_count(instruction.input_count, instruction.target_count));
  }
  return to_string(instruction).substr(std::string_view(instruction.op.name()).size());
}

}  // namespace

Profile::Kernel describe_work(const Instruction& instruction, const Kernel& kernel) {
  Profile::Kernel work{.name = instruction.op.name(),
                       .details = operands_of(instruction),
                       .bytes = bytes_of(instruction),
                       .flops = 2 * multiplications_of(instruction)};
  if (kernel.name() != work.name) work.details += ", by " + kernel.name();
  if (const std::optional<Peaks> peaks = backend(instruction.device).peaks(instruction.operands[0].dtype)) {
    work.floor_seconds = std::max(static_cast<double>(work.bytes) / peaks->bytes_per_second, work.flops / peaks->flops);
  }
  return work;
}

}  // namespace reel::plan
