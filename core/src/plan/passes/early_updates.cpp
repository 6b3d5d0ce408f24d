#include <algorithm>

#include "plan/passes/dataflow.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"
#include "plan/passes/row_table.h"

// An update is bound by memory and the backward pass mostly by arithmetic or latency, so the two overlap well.
// Gradients are then freed sooner, too.
namespace reel::plan {
namespace {

/// A part is worth a launch of its own if it has this many bytes, and this share of the whole.
constexpr std::int64_t kLeastBytes = 2 << 20;
constexpr std::int64_t kMaxParts = 8;

std::int64_t bytes_of(const RowTable::Row& row) {
  std::int64_t bytes = 0;
  for (const Access& target : row.targets) bytes += distinct_bytes(target);
  return bytes;
}

/// The last instruction that a row of the table at `position` has to wait for.
std::size_t ready_after(const RowTable& table, const RowTable::Row& row, std::size_t position, const Dataflow& flow) {
  std::size_t last = 0;
  const auto wait_for = [&](const std::vector<std::size_t>& users) {
    const auto later = std::ranges::lower_bound(users, position);
    if (later != users.begin()) last = std::max(last, *std::prev(later));
  };
  wait_for(flow.fault_raisers());
  for (const std::vector<Access>* operands : {&table.shared, &row.sources, &row.targets}) {
    for (const Access& operand : *operands) {
      if (!operand.is_number) wait_for(flow.writers(operand.slot));
    }
  }
  for (const Access& target : row.targets) wait_for(flow.readers(target.slot));
  return last;
}

void split_by_readiness(Program& program, bool of_counters) {
  const Dataflow flow(program);
  Editor editor(program);
  for (std::size_t index = 1; index < program.instructions.size(); ++index) {
    std::optional<RowTable> table = RowTable::of(program.instructions[index]);
    if (!table || table->flag || table->rows.size() < 2 || table->rows[0].sources.empty() != of_counters) continue;
    std::vector<std::pair<std::size_t, RowTable::Row>> rows;
    std::int64_t total = 0;
    for (const RowTable::Row& row : std::exchange(table->rows, {})) {
      rows.emplace_back(ready_after(*table, row, index, flow), row);
      total += bytes_of(row);
    }
    std::ranges::sort(rows, {}, [](const auto& row) { return std::pair(row.first, row.second.targets[0].slot); });
    editor.remove(index);
    std::int64_t bytes = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      table->rows.push_back(rows[i].second);
      bytes += bytes_of(rows[i].second);
      const bool is_worth_a_launch =
          bytes >= std::max(kLeastBytes, total / kMaxParts) && rows[i].first + 1 < rows.back().first;
      if (i + 1 < rows.size() && !is_worth_a_launch) continue;
      for (Instruction& part : table->instructions()) editor.insert_after(rows[i].first, std::move(part));
      table->rows.clear();
      bytes = 0;
    }
  }
  editor.commit();
}

}  // namespace

// Counters go first, since the other updates may read them.
void update_early(Program& program) {
  split_by_readiness(program, true);
  split_by_readiness(program, false);
}

}  // namespace reel::plan
