#include "plan/passes/dataflow.h"

#include <algorithm>
#include <ranges>

#include "ops/attention.h"
#include "ops/class_loss.h"
#include "ops/dropout.h"
#include "ops/epilogue.h"
#include "ops/fused.h"
#include "ops/generate.h"
#include "ops/indexing.h"
#include "ops/map.h"
#include "ops/norm.h"
#include "ops/pooling.h"
#include "ops/rearrange.h"
#include "ops/recurrent/vendor.h"
#include "ops/softmax.h"

namespace reel::plan {
namespace {

template <class... Ops>
bool is_any_of(const Op& op) {
  return ((op.as<Ops>() != nullptr) || ...);
}

/// An op that is not listed is taken to, which costs only speed.
bool may_raise_fault(const Op& op) {
  using namespace ops;
  return !is_any_of<Map, ForEach, Reduce, Fused, Generate, Matmul, MatmulWithEpilogue, Conv, ConvWithEpilogue,
                    ConvWithMoments, Norm, NormBackward, BatchNormInference, Pool, PoolBackward, Softmax,
                    SoftmaxBackward, ClassLossBackward, Attention, AttentionBackward, Cat, GatherBackward,
                    SeededDropout, Dropout, DropoutBackward, Recurrent, RecurrentBackward>(op);
}

bool heeds_fault(const Op& op) {
  if (const auto* rows = op.as<ops::ForEach>()) return rows->updates_state;
  const auto* fused = op.as<ops::Fused>();
  return fused != nullptr && std::ranges::any_of(fused->region->steps, &ops::Region::Step::updates_state);
}

}  // namespace

bool is_pure(const Instruction& instruction) {
  return !may_raise_fault(instruction.op) && !heeds_fault(instruction.op);
}

bool same_elements(const Access& a, const Access& b) {
  return a.is_number == b.is_number && a.slot == b.slot && a.offset == b.offset && a.dtype == b.dtype &&
         a.shape == b.shape && has_strides(a, b.strides);
}

bool same_memory(const Access& a, const Access& b) {
  return !a.is_number && !b.is_number && a.slot == b.slot && a.offset == b.offset && a.dtype == b.dtype &&
         numel(a.shape) == numel(b.shape) && is_dense(a) && is_dense(b);
}

bool is_copy(const Instruction& instruction) {
  const auto* map = instruction.op.as<ops::Map>();
  return map != nullptr && map->formula == &ops::identity() && !instruction.operands[0].is_number;
}

bool is_sum(const Instruction& instruction) {
  const auto* map = instruction.op.as<ops::Map>();
  if (map == nullptr || instruction.operands.size() != 3 ||
      std::ranges::any_of(instruction.inputs(), &Access::is_number))
    return false;
  const std::vector<expr::Line>& lines = map->formula->lines();
  return map->formula->arity() == 2 && lines.size() == 3 && lines[2].primitive == expr::Primitive::add &&
         lines[2].arguments[0] != lines[2].arguments[1] && map->formula->result_lines()[0] == 2;
}

std::int64_t distinct_bytes(const Access& operand) {
  return operand.is_number ? 0 : distinct_elements(operand) * size_of(operand.dtype);
}

std::span<const Access> operands_read(const Instruction& instruction) {
  const bool only_overwrites = is_any_of<ops::Map, ops::Fused>(instruction.op);
  return std::span(instruction.operands)
      .first(instruction.input_count + (only_overwrites ? 0 : instruction.target_count));
}

// The device's fault is one more buffer, so that the first fault stays the first, and updates come after it.
Dataflow::Dataflow(const Program& program)
    : readers_(program.buffers.size() + 1),
      writers_(program.buffers.size() + 1),
      needs_(program.instructions.size()),
      needed_by_(program.instructions.size()) {
  for (const Buffer& buffer : program.buffers) is_temporary_.push_back(buffer.role == Buffer::Role::temporary);
  const std::size_t fault = program.buffers.size();
  for (std::size_t index = 0; index < program.instructions.size(); ++index) {
    const Instruction& instruction = program.instructions[index];
    for (const Access& operand : operands_read(instruction)) {
      if (!operand.is_number) add_use(operand.slot, index, false);
    }
    for (const Access& output : instruction.outputs()) add_use(output.slot, index, true);
    if (!is_pure(instruction)) add_use(fault, index, may_raise_fault(instruction.op));

    std::vector<std::size_t>& needs = needs_[index];
    std::erase(needs, index);
    std::ranges::sort(needs);
    needs.erase(std::ranges::unique(needs).begin(), needs.end());
    for (const std::size_t earlier : needs) needed_by_[earlier].push_back(index);
  }
}

void Dataflow::add_use(std::size_t slot, std::size_t instruction, bool writes) {
  const std::vector<std::size_t>& writers = writers_[slot];
  if (!writers.empty()) needs_[instruction].push_back(writers.back());
  for (const std::size_t reader : std::views::reverse(readers_[slot])) {
    if (!writes || (!writers.empty() && reader <= writers.back())) break;
    needs_[instruction].push_back(reader);
  }
  std::vector<std::size_t>& users = (writes ? writers_ : readers_)[slot];
  if (users.empty() || users.back() != instruction) users.push_back(instruction);
}

std::size_t Dataflow::producer(const Access& operand, std::size_t position) const {
  if (operand.is_number) return kNone;
  const auto next = std::ranges::lower_bound(writers_[operand.slot], position);
  return next == writers_[operand.slot].begin() ? kNone : *std::prev(next);
}

std::size_t Dataflow::sole_writer(const Access& operand) const {
  const bool is_single = !operand.is_number && is_temporary_[operand.slot] && writers_[operand.slot].size() == 1;
  return is_single ? writers_[operand.slot][0] : kNone;
}

std::size_t Dataflow::sole_reader(const Access& operand) const {
  const bool is_single = !operand.is_number && is_temporary_[operand.slot] && readers_[operand.slot].size() == 1;
  return is_single ? readers_[operand.slot][0] : kNone;
}

bool Dataflow::is_unchanged(const Access& operand, std::size_t first, std::size_t end) const {
  const std::size_t last = producer(operand, end);
  return last == kNone || last <= first;
}

}  // namespace reel::plan
