#include <algorithm>
#include <map>

#include "plan/passes/dataflow.h"
#include "plan/passes/passes.h"
#include "plan/passes/row_table.h"

namespace reel::plan {
namespace {

/// What `source` is an exact copy of in a wider type, if the instruction `user` may as well read that. Otherwise
/// itself.
Access before_widening(const Access& source, std::size_t user, const Program& program, const Dataflow& flow) {
  const std::size_t writer = flow.sole_writer(source);
  if (writer == Dataflow::kNone || flow.sole_reader(source) != user || !is_copy(program.instructions[writer]))
    return source;
  const Access& narrow = program.instructions[writer].operands[0];
  const Access& wide = program.instructions[writer].operands[1];
  const bool is_plain = is_half(narrow.dtype) && wide.dtype == DType::f32 && narrow.shape == wide.shape &&
                        has_strides(narrow, wide.strides) && narrow.misalignment() == 0 && same_memory(wide, source);
  if (!is_plain || !flow.is_unchanged(narrow, writer, user + 1)) return source;
  return {{source.shape, source.strides, narrow.dtype, source.device}, false, narrow.slot, narrow.offset};
}

void skip_casts(Program& program) {
  const Dataflow flow(program);
  std::vector<Instruction> instructions;
  for (std::size_t index = 0; index < program.instructions.size(); ++index) {
    std::optional<RowTable> table = RowTable::of(program.instructions[index]);
    if (!table) {
      instructions.push_back(program.instructions[index]);
      continue;
    }
    for (RowTable::Row& row : table->rows) {
      for (Access& source : row.sources) source = before_widening(source, index, program, flow);
    }
    table->append_to(instructions);
  }
  program.instructions = std::move(instructions);
  drop_dead_work(program);
}

/// An update without inputs, such as that of a counter, joins the next of its kind, if nothing needs it before that.
void join_tables(Program& program) {
  struct Waiting {
    RowTable table;
    std::size_t position;
    std::size_t deadline;
  };
  const Dataflow flow(program);
  std::vector<std::vector<Instruction>> placed(program.instructions.size());
  std::map<std::vector<std::int64_t>, Waiting> waiting;
  for (std::size_t index = 0; index < placed.size(); ++index) {
    const Instruction& instruction = program.instructions[index];
    std::optional<RowTable> table = RowTable::of(instruction);
    if (!table || table->flag || instruction.input_count > 0) {
      placed[index] = {instruction};
      continue;
    }
    const std::size_t deadline = flow.needed_by(index).empty() ? Dataflow::kNone : flow.needed_by(index)[0];
    const auto [entry, is_first] =
        waiting.try_emplace({instruction.op.words().begin(), instruction.op.words().end()}, *table, index, deadline);
    Waiting& earlier = entry->second;
    if (is_first) continue;
    if (earlier.deadline > index) {
      earlier.table.rows.insert(earlier.table.rows.end(), table->rows.begin(), table->rows.end());
      earlier.position = index;
      earlier.deadline = std::min(earlier.deadline, deadline);
    } else {
      earlier.table.append_to(placed[earlier.position]);
      earlier = {*table, index, deadline};
    }
  }
  for (const auto& [kind, last] : waiting) last.table.append_to(placed[last.position]);
  program.instructions.clear();
  for (const std::vector<Instruction>& some : placed)
    program.instructions.insert(program.instructions.end(), some.begin(), some.end());
}

}  // namespace

void streamline_updates(Program& program) {
  skip_casts(program);
  join_tables(program);
}

}  // namespace reel::plan
