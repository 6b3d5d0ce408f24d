#include <reel/core/creation.h>
#include <reel/core/reduce.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include "ops/map.h"

namespace reel {

Results ops::ForEach::decompose(Inputs inputs, Inputs targets) const {
  for (std::size_t row = 0; row < row_count(inputs.size(), targets.size()); ++row) {
    const std::vector<Tensor> variables = variables_of_row(row, inputs, targets);
    std::vector<Tensor> written(variables.end() - targets_per_row, variables.end());
    if (has_flag) written.push_back(empty_like(variables.back(), {.dtype = DType::boolean}));
    apply(Map::in_place_of(*formula), variables, written);
    if (has_flag) targets.back().add_(any(written.back()));
  }
  return {};
}

void for_each(const expr::Formula& formula, const Rows& rows) {
  if (rows.count == 0) return;
  const ops::ForEach op{.formula = &formula,
                        .shared = static_cast<std::uint16_t>(rows.shared.size()),
                        .sources_per_row = static_cast<std::uint16_t>(rows.sources.size() / rows.count),
                        .targets_per_row = static_cast<std::uint16_t>(rows.targets.size() / rows.count),
                        .has_flag = rows.flag.defined(),
                        .updates_state = rows.updates_state};
  std::vector<Tensor> inputs(rows.shared.begin(), rows.shared.end());
  inputs.insert(inputs.end(), rows.sources.begin(), rows.sources.end());
  if (!op.has_flag) {
    apply(op, inputs, rows.targets);
    return;
  }
  std::vector<Tensor> targets(rows.targets.begin(), rows.targets.end());
  targets.push_back(rows.flag);
  apply(op, inputs, targets);
}

}  // namespace reel
