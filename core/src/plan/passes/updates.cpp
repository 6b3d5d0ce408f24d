#include <algorithm>
#include <map>

#include "plan/passes/dataflow.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"
#include "plan/passes/row_table.h"

namespace reel::plan {
namespace {

/// What `source` is an exact copy of in a wider type, if the instruction `user` may as well read that. Otherwise
/// itself.
Access before_widening(const Access& source, std::size_t user, const Program& program, const Dataflow& flow) {
  const std::size_t writer = flow.sole_writer(source);
  if (writer == Dataflow::kNone || !is_copy(program.instructions[writer])) return source;
  const Access& narrow = program.instructions[writer].operands[0];
  const Access& wide = program.instructions[writer].operands[1];
  const bool is_plain = is_half(narrow.dtype) && wide.dtype == DType::f32 && narrow.shape == wide.shape &&
                        has_strides(narrow, wide.strides) && narrow.misalignment() == 0 && same_memory(wide, source);
  if (!is_plain || !flow.is_unchanged(narrow, writer, user + 1)) return source;
  return {{source.shape, source.strides, narrow.dtype, source.device}, false, narrow.slot, narrow.offset};
}

void skip_casts(Program& program) {
  const Dataflow flow(program);
  Editor editor(program);
  for (std::size_t index = 0; index < program.instructions.size(); ++index) {
    std::optional<RowTable> table = RowTable::of(program.instructions[index]);
    if (!table) continue;
    for (RowTable::Row& row : table->rows) {
      for (Access& source : row.sources) source = before_widening(source, index, program, flow);
    }
    editor.replace(index, table->instructions());
  }
  editor.commit();
  drop_dead_work(program);
}

/// An update without inputs, such as that of a counter, joins the next of its kind, if nothing needs it before that.
void join_tables(Program& program) {
  struct Waiting {
    RowTable table;
    std::size_t position = 0;
    std::size_t deadline = 0;
  };
  const Dataflow flow(program);
  Editor editor(program);
  std::map<std::vector<std::int64_t>, Waiting> waiting;
  for (std::size_t index = 0; index < program.instructions.size(); ++index) {
    const Instruction& instruction = program.instructions[index];
    const std::optional<RowTable> table = RowTable::of(instruction);
    if (!table || table->flag || instruction.input_count > 0) continue;
    const std::size_t deadline = flow.needed_by(index).empty() ? Dataflow::kNone : flow.needed_by(index)[0];
    Waiting& earlier = waiting[{instruction.op.words().begin(), instruction.op.words().end()}];
    if (earlier.deadline > index) {
      editor.remove(std::exchange(earlier.position, index));
      earlier.table.rows.insert(earlier.table.rows.end(), table->rows.begin(), table->rows.end());
      earlier.deadline = std::min(earlier.deadline, deadline);
      continue;
    }
    if (!earlier.table.rows.empty()) editor.replace(earlier.position, earlier.table.instructions());
    earlier = {*table, index, deadline};
  }
  for (const auto& [kind, last] : waiting) editor.replace(last.position, last.table.instructions());
  editor.commit();
}

}  // namespace

void streamline_updates(Program& program) {
  skip_casts(program);
  join_tables(program);
}

}  // namespace reel::plan
