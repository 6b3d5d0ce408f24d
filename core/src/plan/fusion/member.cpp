#include "plan/fusion/member.h"

#include <algorithm>

#include "ops/generate.h"
#include "ops/map.h"

namespace reel::plan {
namespace {

using Level = ops::Region::Level;

/// Sets the operands' paths through `shape`, in the order of the memory of operand `leader`.
Member walking(Member member, std::span<const Access> inputs, std::span<const Access> outputs, std::size_t leader) {
  std::vector<Access> operands(inputs.begin(), inputs.end());
  operands.insert(operands.end(), outputs.begin(), outputs.end());
  const Walk walk = Walk::over(operands, leader);
  member.count = walk.count;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    (i < inputs.size() ? member.inputs : member.outputs).push_back({operands[i], Path::of(walk, i)});
    if (i >= inputs.size()) member.step.results.push_back(operands[i].dtype);
  }
  return member;
}

Member of_formula(const expr::Formula& formula, std::span<const Access> inputs, std::span<const Access> outputs) {
  return walking({.step = {&formula, ops::compute_type(formula, inputs, outputs)}}, inputs, outputs, inputs.size());
}

std::optional<Member> of_reduction(const ops::Reduce& op, const Instruction& instruction) {
  const std::span<const Access> inputs = instruction.inputs();
  const auto leader = std::ranges::max_element(inputs, {}, distinct_elements);
  const Shape& shape = leader->shape;
  const auto fits = [&](const Access& input) { return broadcast_shapes(shape, input.shape) == shape; };
  if (op.finds_position() || !is_floating(op.dtype) || leader->is_number || !std::ranges::all_of(inputs, fits)) {
    return std::nullopt;
  }
  std::vector<Access> outputs(instruction.outputs().begin(), instruction.outputs().end());
  for (Access& output : outputs) {
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      if (op.reduces(dim) && !op.keepdim) output.strides.insert(dim, 0);
    }
    output.shape = op.kept_shape(shape);
  }
  const expr::Formula& formula = op.formula != nullptr ? *op.formula : ops::identity();
  if (op.reducer == ops::Reducer::sum && op.count(shape) == 1) return of_formula(formula, inputs, outputs);

  const auto [terms, accumulator] = ops::working_types(instruction);
  const ops::Region::Step step{.formula = &formula,
                               .compute = terms,
                               .reducer = op.reducer,
                               .accumulator = accumulator,
                               .correction = op.correction};
  Member member = walking({.step = step}, inputs, outputs, leader - inputs.begin());
  const std::vector<Path::Run>& runs = member.outputs[0].path.runs();
  if (std::ranges::count(runs, 0, &Path::Run::stride) != 1) return std::nullopt;
  const bool is_across = runs.size() > 1 && runs[0].stride == 0;
  if (!is_across && (runs.size() > 2 || runs.back().stride != 0)) return std::nullopt;
  member.step.level = is_across ? Level::row : Level::column;
  member.columns = runs.size() > 1 ? runs[0].size : 1;
  return member;
}

std::optional<Member> of_any_kind(const Instruction& instruction) {
  const std::span<const Access> inputs = instruction.inputs();
  const std::span<const Access> outputs = instruction.outputs();
  if (const auto* map = instruction.op.as<ops::Map>()) return of_formula(*map->formula, inputs, outputs);
  if (const auto* reduce = instruction.op.as<ops::Reduce>()) return of_reduction(*reduce, instruction);
  if (const auto* rows = instruction.op.as<ops::ForEach>()) {
    if (rows->has_flag || rows->row_count(inputs.size(), outputs.size()) > 1) return std::nullopt;
    Member member = of_formula(*rows->formula, instruction.operands, outputs);
    member.step.updates_state = rows->updates_state;
    return member;
  }
  const auto* generate = instruction.op.as<ops::Generate>();
  if (generate == nullptr || generate->sequence != element::Sequence::uniform || generate->dtype != DType::f32) {
    return std::nullopt;
  }
  return walking({}, inputs, outputs, inputs.size());
}

}  // namespace

Path Path::of(const Walk& walk, std::size_t operand) {
  Path path;
  for (std::size_t loop = 0; loop < walk.rank; ++loop) path.append({walk.sizes[loop], walk.strides[operand][loop]});
  return path;
}

bool Path::is_within_a_run(std::int64_t gap, std::int64_t count) const {
  std::int64_t start = 1;
  for (const Run run : runs_) {
    if (gap < start * run.size) return gap % start == 0 && start * run.size % (gap * count) == 0;
    start *= run.size;
  }
  return false;
}

void Path::append(Run run) {
  if (run.size == 1) return;
  if (!runs_.empty() && run.stride == runs_.back().stride * runs_.back().size) {
    runs_.back().size *= run.size;
  } else {
    runs_.push_back(run);
  }
}

std::int64_t Path::stride_at(std::int64_t position) const {
  for (const auto [size, stride] : runs_) {
    if (position < size) return position * stride;
    position /= size;
  }
  return 0;
}

bool Member::Use::is_same_as(const Use& other) const {
  return access.is_number == other.access.is_number && access.slot == other.access.slot &&
         access.offset == other.access.offset && access.dtype == other.access.dtype && path == other.path;
}

std::optional<Member> Member::of(const Instruction& instruction, std::size_t index) {
  const auto is_empty = [](const Access& operand) { return numel(operand.shape) == 0; };
  std::optional<Member> member =
      std::ranges::any_of(instruction.operands, is_empty) ? std::nullopt : of_any_kind(instruction);
  if (member) member->index = index;
  return member;
}

Member Member::at_level(Level level, std::int64_t larger_count, std::int64_t row_length) const {
  Member placed = *this;
  placed.step.level = level;
  placed.count = larger_count;
  placed.columns = row_length;
  for (std::vector<Use>* uses : {&placed.inputs, &placed.outputs}) {
    for (Use& use : *uses) {
      Path path;
      if (level == Level::row) path.append({row_length, 0});
      for (const Path::Run run : use.path.runs()) path.append(run);
      if (level == Level::column) path.append({larger_count / row_length, 0});
      use.path = path;
    }
  }
  return placed;
}

}  // namespace reel::plan
