#include <algorithm>

#include "plan/fusion/grouping.h"

namespace reel::plan {
namespace {

using Use = Member::Use;
using expr::Primitive;

/// A smaller tensor is likely to be in the cache.
constexpr std::int64_t kLeastBytes = 1 << 20;

/// The one line of `formula` that reads `variable`, if that compares it with a constant.
std::optional<std::size_t> only_test_of(const expr::Formula& formula, std::size_t variable) {
  const std::vector<expr::Line>& lines = formula.lines();
  const auto reads_it = [&](const expr::Line& line) {
    return std::ranges::count(std::span(line.arguments).first(arity_of(line.primitive)), variable) > 0;
  };
  if (std::ranges::count_if(lines, reads_it) != 1 || std::ranges::count(formula.result_lines(), variable) > 0)
    return std::nullopt;
  const auto test = std::ranges::find_if(lines, reads_it);
  const bool is_comparison = test->primitive == Primitive::lt || test->primitive == Primitive::le;
  const std::size_t other = test->arguments[test->arguments[0] == variable ? 1 : 0];
  return is_comparison && lines[other].primitive == Primitive::constant
             ? std::optional<std::size_t>(test - lines.begin())
             : std::nullopt;
}

/// The comparison on its own.
const expr::Formula& test_formula(const expr::Formula& formula, std::size_t line) {
  const expr::Expr value = expr::Expr::variable();
  const auto argument = [&](std::size_t i) {
    const expr::Line& source = formula.lines()[formula.lines()[line].arguments[i]];
    return source.primitive == Primitive::constant ? expr::Expr(source.constant) : value;
  };
  return expr::interned({"mask", expr::Typing::predicate}, {value},
                        {{formula.lines()[line].primitive, argument(0), argument(1)}});
}

/// `formula`, with the outcome of the comparison in the place of the variable that was compared.
const expr::Formula& given_outcome(const expr::Formula& formula, std::size_t variable, std::size_t line) {
  const std::vector<expr::Expr> variables = expr::new_variables(formula.arity());
  expr::Traits traits = formula.traits();
  traits.typing = expr::Typing::floating;
  return expr::interned(traits, variables, formula.applied_to(variables, {{line, variables[variable]}}));
}

/// Whether each thread of the group's kernel has whole bytes of a mask.
bool can_pack(const Group& group) {
  const std::optional<Shape> shape = group.shape();
  const auto fits = [](const Member& member) {
    return member.step.level != ops::Region::Level::row && member.step.compute == DType::f32 &&
           member.step.accumulator == DType::f32;
  };
  return shape && shape->back() % ops::kBitsInByte == 0 && std::ranges::all_of(group.members, fits);
}

bool is_large_and_dense(const Use& use, std::int64_t count) {
  return !use.access.is_number && is_half(use.access.dtype) && distinct_bytes(use.access) >= kLeastBytes &&
         use.path.runs() == std::vector<Path::Run>{{count, 1}};
}

void try_mask(Program& program, Group& maker, Group& user, const Use& value) {
  const auto is_it = [&](const Use& input) { return input.is_same_as(value); };
  std::ptrdiff_t uses = 0;
  for (const Member& member : user.members) uses += std::ranges::count_if(member.inputs, is_it);
  const Member* writer = maker.writer_of(value);
  if (uses != 1 || writer == nullptr || std::ranges::none_of(writer->outputs, is_it)) return;

  Group reading = user;
  Member& reader = *std::ranges::find_if(
      reading.members, [&](const Member& member) { return std::ranges::any_of(member.inputs, is_it); });
  const std::size_t variable = std::ranges::find_if(reader.inputs, is_it) - reader.inputs.begin();
  const expr::Formula& formula = *reader.step.formula;
  const std::optional<std::size_t> line = only_test_of(formula, variable);
  if (!line || reader.step.reducer) return;
  const Use mask{program.add_temporary(dense_spec({reader.count}, DType::boolean, program.device)), value.path, true};
  reader.inputs[variable] = mask;
  reader.step.formula = &given_outcome(formula, variable, *line);
  Group writing = maker;
  writing.members.push_back({.index = writer->index,
                             .step = {.formula = &test_formula(formula, *line), .results = {DType::boolean}},
                             .inputs = {value},
                             .outputs = {mask},
                             .count = reader.count});
  if (!can_pack(writing) || !can_pack(reading)) return;
  maker = std::move(writing);
  user = std::move(reading);
}

}  // namespace

void save_bit_masks(Program& program, const Dataflow& flow, std::vector<Launch>& launches) {
  std::vector<Group*> homes(program.instructions.size());
  for (Launch& launch : launches) {
    for (const Use& load : launch.group.loads()) {
      if (!is_large_and_dense(load, launch.group.members[0].count)) continue;
      const std::size_t writer = flow.sole_writer(load.access);
      if (writer != Dataflow::kNone && homes[writer] != nullptr) try_mask(program, *homes[writer], launch.group, load);
    }
    for (const Member& member : launch.group.members) {
      if (!member.is_recomputed) homes[member.index] = &launch.group;
    }
  }
}

}  // namespace reel::plan
