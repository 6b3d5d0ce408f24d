#include <algorithm>

#include "ops/attention.h"
#include "ops/map.h"
#include "ops/rearrange.h"
#include "plan/decomposition.h"
#include "plan/fusion/member.h"
#include "plan/passes/dataflow.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"

namespace reel::plan {
namespace {

/// Where `copy` puts the elements of `made`. Nothing unless it reads them all, and strides can say so.
std::optional<Access> destination_of(const Access& made, const Instruction& copy) {
  const Access& source = copy.operands[0];
  const Access& target = copy.operands[1];
  if (!same_memory(source, made) || target.dtype != made.dtype) return std::nullopt;
  const Path path = Path::of(Walk::over(copy.operands, 0), 1);
  Access destination{made, false, target.slot, target.offset};
  for (std::size_t dim = 0; dim < made.shape.size(); ++dim) {
    if (made.shape[dim] == 1) continue;
    if (!path.is_within_a_run(made.strides[dim], made.shape[dim])) return std::nullopt;
    destination.strides[dim] = path.stride_at(made.strides[dim]);
  }
  return destination;
}

bool has_aligned_rows(const Access& operand) {
  const auto is_aligned = [&](std::int64_t stride) { return stride * size_of(operand.dtype) % kVectorBytes == 0; };
  return operand.misalignment() == 0 && operand.strides.back() == 1 &&
         std::all_of(operand.strides.begin(), operand.strides.end() - 1, is_aligned);
}

/// Has attention's backward pass, which takes any strides, write a gradient straight to where `copy` would put it.
bool redirect(Instruction& maker, const Instruction& copy) {
  constexpr std::size_t kGradients = 3;
  if (maker.op.as<ops::AttentionBackward>() == nullptr) return false;
  for (Access& made : std::span(maker.operands).subspan(maker.input_count, kGradients)) {
    const std::optional<Access> destination = destination_of(made, copy);
    if (!destination || !has_aligned_rows(*destination)) continue;
    made = *destination;
    return true;
  }
  return false;
}

}  // namespace

void write_parts_in_place(Program& program) {
  constexpr std::size_t kMaxParts = 4;
  const Dataflow flow(program);
  Editor editor(program);
  for (std::size_t index = 0; index < program.instructions.size(); ++index) {
    const Instruction& cat = program.instructions[index];
    const auto is_empty = [](const Access& part) { return numel(part.shape) == 0; };
    if (cat.op.as<ops::Cat>() == nullptr || cat.input_count > kMaxParts || std::ranges::any_of(cat.inputs(), is_empty))
      continue;
    std::vector<Instruction> copies;
    std::size_t launches = 0;
    for (Instruction& copy : decomposed_into(program, cat)) {
      const Access& part = copy.operands[0];
      const std::size_t writer = flow.sole_writer(part);
      const bool is_only_use =
          flow.sole_reader(part) == index && std::ranges::count(cat.inputs(), part.slot, &Access::slot) == 1;
      if (writer != Dataflow::kNone && is_only_use && redirect(program.instructions[writer], copy)) continue;
      // A formula that makes the part will take the copy into its own loop.
      launches += writer != Dataflow::kNone && program.instructions[writer].op.as<ops::Map>() != nullptr ? 0 : 1;
      copies.push_back(std::move(copy));
    }
    if (copies.size() == cat.input_count && launches > 1) continue;
    editor.replace(index, std::move(copies));
  }
  editor.commit();
}

}  // namespace reel::plan
