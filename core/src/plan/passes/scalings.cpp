#include <algorithm>
#include <map>
#include <set>

#include "plan/passes/dataflow.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"
#include "plan/passes/row_table.h"

// Gradients are unscaled or clipped in place before an update reads them. The update can do that as it goes.
namespace reel::plan {
namespace {

using expr::Expr;

/// The formula of `update`, whose first source goes through that of `scaling` first. That one's shared values follow
/// its own.
const expr::Formula& composed(const RowTable& update, const RowTable& scaling) {
  const std::vector<Expr> variables = expr::new_variables(update.formula->arity() + scaling.shared.size());
  const std::span<const Expr> of_scaling =
      std::span(variables).subspan(update.shared.size(), scaling.shared.size() + 1);
  std::vector<Expr> arguments(variables.data(), of_scaling.data());
  arguments.push_back(scaling.formula->applied_to(of_scaling)[0]);
  arguments.insert(arguments.end(), of_scaling.data() + of_scaling.size(), variables.data() + variables.size());
  return expr::interned(update.formula->traits(), variables, update.formula->applied_to(arguments));
}

const expr::Formula& flag_alone(const expr::Formula& scaling) {
  const std::vector<Expr> variables = expr::new_variables(scaling.arity());
  return expr::interned({"check"}, variables, {scaling.applied_to(variables).back()});
}

class ScalingFolder {
 public:
  explicit ScalingFolder(Program& program) : program_(program), flow_(program), editor_(program) {}

  void run() {
    for (std::size_t index = 0; index < program_.instructions.size(); ++index) {
      const std::optional<RowTable> table = RowTable::of(program_.instructions[index]);
      if (!table || table->updates_state || !table->rows[0].sources.empty() || table->rows[0].targets.size() != 1)
        continue;
      if (const std::set<std::size_t> updates = updates_after(*table, index); !updates.empty())
        fold(*table, index, updates);
    }
    editor_.commit();
  }

 private:
  /// The instructions that read the scaled tensors, if those are updates that have no other first sources.
  [[nodiscard]] std::set<std::size_t> updates_after(const RowTable& scaling, std::size_t index) const {
    std::set<std::size_t> updates;
    std::map<std::size_t, Access> scaled;
    for (const RowTable::Row& row : scaling.rows) {
      const Access& gradient = row.targets[0];
      if (!program_.is_temporary(gradient) || gradient.dtype != DType::f32 ||
          flow_.writers(gradient.slot).back() != index || !scaled.emplace(gradient.slot, gradient).second) {
        return {};
      }
      const std::vector<std::size_t>& readers = flow_.readers(gradient.slot);
      updates.insert(std::ranges::upper_bound(readers, index), readers.end());
    }
    const auto is_scaled = [&](const Access& operand) { return !operand.is_number && scaled.contains(operand.slot); };
    const auto fits = [&](const RowTable::Row& row) {
      return !row.sources.empty() && is_scaled(row.sources[0]) &&
             same_memory(row.sources[0], scaled.at(row.sources[0].slot));
    };
    for (const std::size_t update : updates) {
      const Instruction& instruction = program_.instructions[update];
      const std::optional<RowTable> table = RowTable::of(instruction);
      if (!table || editor_.is_removed(update) || !std::ranges::all_of(table->rows, fits) ||
          std::ranges::count_if(instruction.operands, is_scaled) != std::ssize(table->rows)) {
        return {};
      }
    }
    return updates;
  }

  void fold(const RowTable& scaling, std::size_t index, const std::set<std::size_t>& updates) {
    std::vector<Access> shared = scaling.shared;
    for (Access& value : shared) {
      if (!flow_.is_unchanged(value, index, *updates.rbegin() + 1))
        value = editor_.compute_before(index, ops::identity(), {value}, value);
    }
    for (const std::size_t position : updates) {
      RowTable update = RowTable::of(program_.instructions[position]).value();
      update.formula = &composed(update, scaling);
      update.shared.insert(update.shared.end(), shared.begin(), shared.end());
      editor_.replace(position, update.instructions());
    }
    RowTable check{.formula = &flag_alone(*scaling.formula), .shared = scaling.shared, .flag = scaling.flag};
    for (const RowTable::Row& row : scaling.rows) check.rows.push_back({row.targets, {}});
    editor_.replace(index, check.flag ? check.instructions() : std::vector<Instruction>{});
  }

  Program& program_;
  Dataflow flow_;
  Editor editor_;
};

}  // namespace

void fold_scalings(Program& program) { ScalingFolder(program).run(); }

}  // namespace reel::plan
