#include "plan/passes/editor.h"

#include <algorithm>
#include <iterator>

#include "ops/map.h"

namespace reel::plan {

Access Editor::compute_before(std::size_t position, const expr::Formula& formula, std::vector<Access> inputs,
                              const TensorSpec& result) {
  inputs.push_back(program_.add_temporary(result));
  insert_before(position, {ops::Map::in_place_of(formula), program_.device, inputs, inputs.size() - 1, 1});
  return inputs.back();
}

void Editor::replace(std::size_t position, std::vector<Instruction> instructions) {
  remove(position);
  std::ranges::move(instructions, std::back_inserter(changes_[position].before));
}

void Editor::commit() {
  std::vector<Instruction> edited;
  for (std::size_t position = 0; position < changes_.size(); ++position) {
    std::ranges::move(changes_[position].before, std::back_inserter(edited));
    if (!changes_[position].is_removed) edited.push_back(std::move(program_.instructions[position]));
    std::ranges::move(changes_[position].after, std::back_inserter(edited));
  }
  program_.instructions = std::move(edited);
}

}  // namespace reel::plan
