#include <algorithm>
#include <numeric>

#include "plan/passes/dataflow.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"
#include "plan/passes/row_table.h"

namespace reel::plan {
namespace {

/// `update`, with one more target, which gets the new value of the first.
const expr::Formula& with_copy(const expr::Formula& update) {
  std::vector<expr::Expr> variables = expr::new_variables(update.arity());
  std::vector<expr::Expr> results = update.applied_to(variables);
  results.push_back(results[0]);
  variables.push_back(expr::Expr::variable());
  return expr::interned(update.traits(), variables, results);
}

const expr::Formula& cast() {
  return expr::formula({"cast"}, [](X value, X /*old*/) { return value; });
}

class Keeper {
 public:
  explicit Keeper(Program& program)
      : program_(program),
        flow_(program),
        editor_(program),
        is_derived_(program.buffers.size()),
        stand_in_(program.buffers.size()) {
    std::iota(stand_in_.begin(), stand_in_.end(), 0);
  }

  void run() {
    std::vector<Instruction> derivations;
    for (std::size_t index = 0; index < program_.instructions.size(); ++index) {
      if (const std::optional<RowTable> table = RowTable::of(program_.instructions[index])) {
        keep_casts_in(*table, index);
      } else {
        move_if_derived(index, derivations);
      }
    }
    program_.prologue = casts_.instructions();
    program_.prologue.insert(program_.prologue.end(), derivations.begin(), derivations.end());
    editor_.commit();
    for (Instruction& instruction : program_.instructions) {
      for (Access& operand : instruction.operands) {
        if (operand.is_number) continue;
        operand.slot = stand_in_[operand.slot];
        if (is_derived_[operand.slot]) program_.buffers[operand.slot].role = Buffer::Role::kept;
      }
    }
  }

 private:
  [[nodiscard]] bool is_state(const Access& operand) const {
    return !operand.is_number && program_.buffers[operand.slot].is_model_state;
  }

  /// Whether it changes the type of some state, and nothing else.
  [[nodiscard]] bool is_cast(std::size_t index) const {
    const Instruction& copy = program_.instructions[index];
    if (!is_copy(copy) || !is_state(copy.operands[0])) return false;
    const Access& result = copy.operands[1];
    return flow_.sole_writer(result) == index && result.offset == 0 && is_dense(result) &&
           copy.operands[0].shape == result.shape && has_strides(copy.operands[0], result.strides);
  }

  /// Moves all that fills a temporary, if `index` is the last of it, and it reads only state that stays as it is.
  void move_if_derived(std::size_t index, std::vector<Instruction>& derivations) {
    const Instruction& last = program_.instructions[index];
    if (editor_.is_removed(index) || last.outputs().size() != 1 || !program_.is_temporary(last.outputs()[0])) return;
    const std::size_t slot = last.outputs()[0].slot;
    if (flow_.writers(slot).back() != index || flow_.readers(slot).empty() || flow_.readers(slot)[0] <= index) return;
    std::int64_t elements_read = 0;
    for (const std::size_t writer : flow_.writers(slot)) {
      const Instruction& step = program_.instructions[writer];
      if (step.op.as<ops::Map>() == nullptr || step.outputs().size() != 1) return;
      for (const Access& input : step.inputs()) {
        if (input.is_number && std::ranges::binary_search(program_.changing_numbers, input.slot)) return;
        if (input.is_number) continue;
        const bool is_constant = is_state(input) && flow_.writers(input.slot).empty();
        if (!is_constant && !is_derived_[input.slot]) return;
        elements_read += distinct_elements(input);
      }
    }
    // Padding may add a little, but what is broadcast is better made again than kept.
    constexpr std::int64_t kMaxGrowth = 8;
    if (numel(last.outputs()[0].shape) > kMaxGrowth * std::max<std::int64_t>(elements_read, 1)) return;

    is_derived_[slot] = true;
    for (const std::size_t writer : flow_.writers(slot)) {
      editor_.remove(writer);
      const Instruction& step = program_.instructions[writer];
      if (is_cast(writer)) {
        casts_.rows.push_back({{step.operands[0]}, {step.operands[1]}});
      } else {
        derivations.push_back(step);
      }
    }
  }

  /// The buffer that now stands for the casts of `weight`, which only the instruction `update` changes.
  std::optional<Access> keep_cast_of(const Access& weight, std::size_t update) {
    if (!is_state(weight) || flow_.writers(weight.slot).size() > 1 || weight.dtype != DType::f32) return std::nullopt;
    std::optional<Access> kept;
    for (const std::size_t reader : flow_.readers(weight.slot)) {
      const std::vector<Access>& operands = program_.instructions[reader].operands;
      if (!is_cast(reader) || !same_memory(operands[0], weight) || !is_half(operands[1].dtype)) continue;
      const std::vector<std::size_t>& users = flow_.readers(operands[1].slot);
      const bool outlasts_its_weight = reader < update && !users.empty() && users.back() >= update;
      if (outlasts_its_weight || (kept && kept->dtype != operands[1].dtype)) continue;
      if (!kept) kept = {{weight.shape, weight.strides, operands[1].dtype, weight.device}, false, operands[1].slot, 0};
      stand_in_[operands[1].slot] = kept->slot;
      editor_.remove(reader);
    }
    if (!kept) return std::nullopt;
    program_.buffers[kept->slot].role = Buffer::Role::kept;
    casts_.rows.push_back({{weight}, {*kept}});
    return kept;
  }

  void keep_casts_in(const RowTable& table, std::size_t index) {
    const auto is_wide = [](const Access& operand) { return !operand.is_number && operand.dtype == DType::f64; };
    if (table.flag || std::ranges::any_of(program_.instructions[index].operands, is_wide)) return;
    RowTable plain{table.formula, table.updates_state, table.shared};
    RowTable copying = plain;
    for (RowTable::Row row : table.rows) {
      const std::optional<Access> copy = keep_cast_of(row.targets[0], index);
      if (copy) row.targets.push_back(*copy);
      (copy ? copying : plain).rows.push_back(std::move(row));
    }
    if (copying.rows.empty()) return;
    copying.formula = &with_copy(*table.formula);
    editor_.replace(index, copying.instructions());
    editor_.replace(index, plain.instructions());
  }

  Program& program_;
  Dataflow flow_;
  Editor editor_;
  std::vector<bool> is_derived_;
  std::vector<std::size_t> stand_in_;
  RowTable casts_{&cast()};
};

}  // namespace

void keep_derived_state(Program& program) { Keeper(program).run(); }

}  // namespace reel::plan
