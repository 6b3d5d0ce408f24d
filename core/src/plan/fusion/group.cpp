#include "plan/fusion/group.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>

namespace reel::plan {
namespace {

using Level = ops::Region::Level;
using Use = Member::Use;

// These bound a kernel's registers and parameters, and the time that it takes to compile.
constexpr std::size_t kMaxMembers = 40;
constexpr std::size_t kMaxOperands = 56;
constexpr std::size_t kMaxLines = 600;
constexpr std::size_t kMaxLoops = 4;
/// Counted in rows: those that are loaded, and those that are accumulated.
constexpr std::int64_t kMaxHeldRows = 14;
constexpr std::int64_t kMaxHeldElements = 8 * kLongestFusedRow;

bool shares_buffer(const Use& a, const Use& b) {
  return !a.access.is_number && !b.access.is_number && a.access.slot == b.access.slot;
}

/// Threads run ahead of one another, so each may touch only its own elements of whatever the loop writes.
bool has_hazard(const Group& group) {
  for (const Member& writer : group.members) {
    for (const Use& output : writer.outputs) {
      for (const Member& other : group.members) {
        const auto clashes = [&](const Use& use) { return shares_buffer(use, output) && !use.is_same_as(output); };
        if (std::ranges::any_of(other.inputs, clashes) || std::ranges::any_of(other.outputs, clashes)) return true;
        const auto touches = std::bind_front(shares_buffer, std::cref(output));
        const bool rewrites = &other != &writer && std::ranges::any_of(other.outputs, touches);
        if (rewrites && writer.step.updates_state) return true;
        if (std::ranges::none_of(other.inputs, touches)) continue;
        if (&other != &writer && writer.step.updates_state) return true;
        // Many threads read a row's or a column's value, and one writes it.
        const bool reads_old_value = &other <= &writer;
        if (writer.step.level == Level::row && reads_old_value) return true;
        if (writer.step.level == Level::column && other.input_level() != Level::column) return true;
      }
    }
  }
  return false;
}

bool is_too_large(const Group& group, const Shape& shape) {
  const std::vector<Use> loads = group.loads();
  std::size_t operands = loads.size();
  std::size_t lines = 0;
  std::int64_t rows = std::ranges::count_if(
      loads, [&](const Use& use) { return use.path.stride_at(1) != 0 && use.path.runs().back().stride != 0; });
  bool holds_whole_rows = false;
  for (const Member& member : group.members) {
    operands += member.outputs.size();
    lines += member.step.formula != nullptr ? member.step.formula->lines().size() : 0;
    if (member.step.reducer && member.step.level == Level::column) rows += std::ssize(member.outputs);
    holds_whole_rows |= member.step.level == Level::row;
  }
  return operands > kMaxOperands || lines > kMaxLines || rows > kMaxHeldRows ||
         (holds_whole_rows && (shape.back() > kLongestFusedRow || rows * shape.back() > kMaxHeldElements));
}

/// `use`, as an operand of a loop over `shape`.
Access within(const Shape& shape, const Use& use) {
  Access operand = use.access;
  if (operand.is_number) return operand;
  operand.shape = operand.strides = shape;
  std::int64_t position = 1;
  for (std::size_t dim = shape.size(); dim-- > 0; position *= shape[dim]) {
    operand.strides[dim] = use.path.stride_at(position);
    if (operand.strides[dim] == 0 || shape[dim] == 1) operand.shape[dim] = operand.strides[dim] = 1;
  }
  if (!use.is_bit_mask) return operand;
  operand.shape.back() /= ops::kBitsInByte;
  return {dense_spec(operand.shape, DType::u8, operand.device), false, operand.slot, 0};
}

std::string name_of(const Program& program, const Group& group) {
  constexpr std::size_t kMaxNames = 6;
  std::vector<std::string_view> names;
  for (const Member& member : group.members) {
    const std::string_view name = program.instructions[member.index].op.name();
    if (!member.is_recomputed && names.size() < kMaxNames && std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  std::string joined;
  for (const std::string_view name : names) joined.append(joined.empty() ? "" : "+").append(name);
  return joined;
}

}  // namespace

std::optional<Shape> Group::shape() const {
  if (members.size() > kMaxMembers) return std::nullopt;
  const std::int64_t count = members[0].count;
  std::int64_t columns = 0;
  // The positions in the loop at which some operand starts a new run.
  std::set<std::int64_t> breaks{count};
  for (const Member& member : members) {
    if (member.count != count || (member.columns != 0 && columns != 0 && member.columns != columns))
      return std::nullopt;
    if (member.step.updates_state && member.step.level != Level::column) return std::nullopt;
    columns = std::max(columns, member.columns);
    for (const std::vector<Use>* uses : {&member.inputs, &member.outputs}) {
      for (const Use& use : *uses) {
        if (use.path.stride_at(1) > 1) return std::nullopt;
        std::int64_t position = 1;
        for (const Path::Run run : use.path.runs()) breaks.insert(position *= run.size);
      }
    }
  }
  // A reduction to one value runs down a single column, which is quick only if that is contiguous.
  if (columns == 1 && breaks.size() > 1) return std::nullopt;
  if (columns != 0) breaks.insert(columns);
  if ((columns != 0 && columns != *breaks.begin()) || breaks.size() > kMaxLoops) return std::nullopt;

  Shape shape;
  std::int64_t position = 1;
  for (const std::int64_t next : breaks) {
    if (next % position != 0) return std::nullopt;
    shape.insert(0, next / std::exchange(position, next));
  }
  if (shape.size() == 1) shape.insert(0, 1);
  return has_hazard(*this) || is_too_large(*this, shape) ? std::nullopt : std::optional(shape);
}

const Member* Group::writer_of(const Use& use, std::size_t end) const {
  for (const Member& member : members | std::views::take(std::min(end, members.size())) | std::views::reverse) {
    if (std::ranges::any_of(member.outputs, std::bind_front(shares_buffer, std::cref(use)))) return &member;
  }
  return nullptr;
}

std::vector<Use> Group::loads() const {
  std::vector<Use> loads;
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (const Use& input : members[i].inputs) {
      const auto is_it = [&](const Use& load) { return load.is_same_as(input); };
      if (writer_of(input, i) == nullptr && std::ranges::none_of(loads, is_it)) loads.push_back(input);
    }
  }
  return loads;
}

void Group::prune(const std::vector<bool>& is_needed) {
  std::set<std::size_t> used;
  for (std::size_t i = members.size(); i-- > 0;) {
    const Member& member = members[i];
    const auto matters = [&](const Use& output) {
      return used.contains(output.access.slot) || (is_needed[output.access.slot] && !member.is_recomputed);
    };
    if (!member.step.updates_state && std::ranges::none_of(member.outputs, matters)) {
      members.erase(members.begin() + static_cast<std::ptrdiff_t>(i));
      continue;
    }
    for (const Use& input : member.inputs) {
      if (!input.access.is_number) used.insert(input.access.slot);
    }
  }
}

Instruction Group::as_instruction(const Program& program, const std::vector<bool>& is_needed) const {
  const Shape loops = shape().value();
  const std::vector<Use> inputs = loads();
  ops::Region region{name_of(program, *this), inputs.size(), {}, {}};
  std::vector<Access> operands;
  operands.reserve(kMaxOperands);
  const auto add_operand = [&](const Use& use) {
    if (use.is_bit_mask) region.bit_masks.push_back(operands.size());
    operands.push_back(within(loops, use));
  };
  std::ranges::for_each(inputs, add_operand);

  std::map<std::size_t, std::size_t> value_in;
  std::size_t value_count = inputs.size();
  for (const Member& member : members) {
    ops::Region::Step& step = region.steps.emplace_back(member.step);
    for (const Use& input : member.inputs) {
      const auto load = std::ranges::find_if(inputs, [&](const Use& each) { return each.is_same_as(input); });
      const bool is_computed = !input.access.is_number && value_in.contains(input.access.slot);
      step.arguments.push_back(is_computed ? value_in[input.access.slot] : load - inputs.begin());
    }
    for (const Use& output : member.outputs) {
      const bool is_final = is_needed[output.access.slot] && !member.is_recomputed && writer_of(output) == &member;
      if (is_final || step.updates_state) {
        region.stored.push_back(value_count);
        add_operand(output);
      }
      value_in[output.access.slot] = value_count++;
    }
  }
  const std::size_t targets = region.stored.size();
  return {ops::Fused{ops::Region::interned(std::move(region)), loops}, program.device, operands, inputs.size(),
          targets};
}

}  // namespace reel::plan
