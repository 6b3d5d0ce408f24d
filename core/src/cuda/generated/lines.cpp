#include "cuda/generated/lines.h"

#include <algorithm>

namespace reel::cuda {
namespace {

/// One wave of blocks on a large GPU. A constant, so that the order of a sum does not depend on the machine.
constexpr std::int64_t kWantedBlocks = 512;

}  // namespace

LineGrid::LineGrid(const ops::Lines& lines, std::int64_t width, std::int64_t elements)
    : lines_(lines), width_(width), part_length_(lines.length) {
  // Across lines, neighbouring threads should read a good stretch of memory between them.
  const bool has_many = lines.count() >= 32 * kWantedBlocks || lines.inner >= 256;
  const std::int64_t neighbours = width > 1 ? 8 : has_many ? 32 : 16;
  const std::int64_t least_teams = is_across() ? std::min(power_of_two_from(lines.inner / width), neighbours) : 1;
  lanes_ = std::min(power_of_two_from(ceil_div(lines.length, elements)), kBlockThreads / least_teams);
}

bool LineGrid::can_number(const ops::Lines& lines) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 30;
  return lines.length < kLimit && lines.count() < kLimit;
}

void LineGrid::split() {
  constexpr std::int64_t kLeastLoads = 4;
  const std::int64_t least = kLeastLoads * lanes_ * steps();
  const std::int64_t parts = std::max<std::int64_t>(kWantedBlocks / blocks(), 1);
  part_length_ = std::min(round_up(ceil_div(lines_.length, parts), least), lines_.length);
}

std::int64_t LineGrid::blocks() const {
  const std::int64_t teams = kBlockThreads / lanes_;
  return is_across() ? lines_.outer * ceil_div(lines_.inner, teams * width_) : ceil_div(lines_.outer, teams);
}

std::int64_t LineGrid::parts() const { return ceil_div(lines_.length, part_length_); }

std::int64_t LineGrid::held_packs(std::int64_t max_elements) const {
  // Rounded up, so that few sizes need a kernel of their own.
  const std::int64_t elements = round_up(ceil_div(part_length_, lanes_ * steps()) * steps(), 8);
  return elements <= max_elements ? elements / steps() : 0;
}

Fields& LineGrid::add_to(Fields& fields) const {
  const std::int64_t lane_bits = std::countr_zero(static_cast<std::uint64_t>(lanes_));
  return fields.add(lines_.outer, lines_.length, lines_.inner, lane_bits, part_length_);
}

std::int64_t pack_width(DType dtype, std::int64_t size, std::span<const Access> operands) {
  std::int64_t width = widest_pack(dtype);
  const auto fits = [&](const Access& operand) { return operand.is_number || packs_align(operand, {}, width); };
  while (size % width != 0 || !std::ranges::all_of(operands, fits)) width /= 2;
  return width;
}

LineGrid grid_to_hold(const ops::Lines& lines, DType dtype, std::span<const Access> operands) {
  const std::int64_t width = lines.inner > 1 ? 1 : pack_width(dtype, lines.length, operands);
  return {lines, width, lines.inner > 1 ? 16 : std::max<std::int64_t>(4 * width, 8)};
}

OptionalOperands::OptionalOperands(const Instruction& instruction) {
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) numbers_.add(i, instruction.operands[i].is_number);
}

}  // namespace reel::cuda
