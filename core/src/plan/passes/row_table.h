#pragma once

#include <optional>
#include <vector>

#include "ops/map.h"

namespace reel::plan {

/// A `ForEach` instruction, taken apart so that passes can change its rows.
struct RowTable {
  struct Row {
    std::vector<Access> sources;
    std::vector<Access> targets;
  };

  const expr::Formula* formula = nullptr;
  bool updates_state = false;
  std::vector<Access> shared{};
  std::vector<Row> rows{};
  std::optional<Access> flag{};

  /// Nothing for any other op.
  static std::optional<RowTable> of(const Instruction& instruction);

  /// One for each combination of types among the rows.
  [[nodiscard]] std::vector<Instruction> instructions() const;
};

}  // namespace reel::plan
