#include "plan/passes/chain.h"

#include <reel/internal/layout.h>

#include <algorithm>

namespace reel::plan {

const Instruction* Chain::first_reader() const {
  if (flow_.sole_writer(value_) != positions_.back() || flow_.readers(value_.slot).empty()) return nullptr;
  const Instruction& reader = program_.instructions[flow_.readers(value_.slot)[0]];
  const Access& result = reader.operands.back();
  const auto lines_up = [&](const Access& input) {
    return input.is_number || input.slot != value_.slot ||
           (same_memory(input, value_) && input.shape == result.shape && has_strides(input, result.strides));
  };
  const bool fits = reader.target_count == 0 && reader.outputs().size() == 1 && result.dtype == value_.dtype &&
                    std::ranges::all_of(reader.inputs(), lines_up);
  return fits ? &reader : nullptr;
}

const Instruction* Chain::next() const {
  return flow_.sole_reader(value_) != Dataflow::kNone ? first_reader() : nullptr;
}

void Chain::advance() {
  positions_.push_back(flow_.readers(value_.slot)[0]);
  const Access& result = program_.instructions[positions_.back()].operands.back();
  value_.slot = result.slot;
  value_.offset = result.offset;
}

const Access* Chain::addend() const {
  const Instruction* sum = next();
  if (sum == nullptr || !is_sum(*sum) || sum->operands[2].shape != value_.shape ||
      !has_strides(sum->operands[2], value_.strides))
    return nullptr;
  const Access& other = sum->operands[sum->operands[0].slot == value_.slot ? 1 : 0];
  return other.slot != value_.slot && widened(other.dtype) == widened(value_.dtype) ? &other : nullptr;
}

std::optional<Access> Chain::take_bias() {
  const Access* other = addend();
  if (other == nullptr) return std::nullopt;
  const Strides strides = broadcast_strides(*other, value_.shape);
  if (strides[1] != 1 || numel(other->shape) != value_.shape[1]) return std::nullopt;
  advance();
  return Access{{{value_.shape[1]}, {1}, other->dtype, other->device}, false, other->slot, other->offset};
}

std::optional<Access> Chain::take_residual() {
  const Access* other = addend();
  if (other == nullptr || other->dtype != value_.dtype || other->shape != value_.shape ||
      !has_strides(*other, value_.strides) || other->misalignment() != 0) {
    return std::nullopt;
  }
  advance();
  return *other;
}

bool Chain::can_run_at_end() const {
  return std::ranges::all_of(positions_, [&](std::size_t position) {
    return std::ranges::all_of(program_.instructions[position].inputs(), [&](const Access& input) {
      return flow_.is_unchanged(input, position, positions_.back());
    });
  });
}

}  // namespace reel::plan
