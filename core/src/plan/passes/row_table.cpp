#include "plan/passes/row_table.h"

#include <map>

namespace reel::plan {

std::optional<RowTable> RowTable::of(const Instruction& instruction) {
  const auto* op = instruction.op.as<ops::ForEach>();
  if (op == nullptr) return std::nullopt;
  RowTable table{
      op->formula, op->updates_state, {instruction.operands.begin(), instruction.operands.begin() + op->shared}};
  for (std::size_t row = 0; row < op->row_count(instruction.input_count, instruction.target_count); ++row) {
    const std::vector<Access> all = op->variables_of_row(row, instruction.inputs(), instruction.outputs());
    const auto targets = all.end() - op->targets_per_row;
    table.rows.push_back({{all.begin() + op->shared, targets}, {targets, all.end()}});
  }
  if (op->has_flag) table.flag = instruction.operands.back();
  return table;
}

std::vector<Instruction> RowTable::instructions() const {
  std::map<std::vector<DType>, std::vector<const Row*>> by_types;
  for (const Row& row : rows) {
    std::vector<DType> types;
    for (const std::vector<Access>* operands : {&row.sources, &row.targets}) {
      for (const Access& operand : *operands) types.push_back(operand.dtype);
    }
    by_types[types].push_back(&row);
  }
  std::vector<Instruction> instructions;
  for (const auto& [types, alike] : by_types) {
    std::vector<Access> operands = shared;
    for (const Row* row : alike) operands.insert(operands.end(), row->sources.begin(), row->sources.end());
    const std::size_t inputs = operands.size();
    for (const Row* row : alike) operands.insert(operands.end(), row->targets.begin(), row->targets.end());
    if (flag) operands.push_back(*flag);
    const ops::ForEach op{formula,
                          static_cast<std::uint16_t>(shared.size()),
                          static_cast<std::uint16_t>(rows[0].sources.size()),
                          static_cast<std::uint16_t>(rows[0].targets.size()),
                          flag.has_value(),
                          updates_state};
    instructions.push_back({op, operands.back().device, operands, inputs, operands.size() - inputs});
  }
  return instructions;
}

}  // namespace reel::plan
