#include "ops/class_loss.h"

#include <fmt/core.h>
#include <reel/internal/class_loss.h>

#include "cuda/context.h"
#include "cuda/generated/lines.h"

namespace reel::cuda {
namespace {

using ops::ClassLoss;
using ops::ClassLossBackward;

LineGrid grid_for(const Instruction& instruction, const ClassLoss& op, const ops::Lines& lines) {
  // The negative log-likelihood reads one score of each line.
  if (!op.from_logits && instruction.op.as<ClassLoss>() != nullptr) return {lines, 1, lines.length};
  std::vector<Access> packed{instruction.operands[ClassLoss::kScores], instruction.operands[ClassLoss::kWeight]};
  if (const Access& target = instruction.operands[ClassLoss::kTarget]; is_floating(target.dtype))
    packed.push_back(target);
  return grid_to_hold(lines, packed[0].dtype, packed);
}

class ClassLossKernel final : public GeneratedKernel {
 public:
  ClassLossKernel(const Instruction& instruction, const ClassLoss& op, const ops::Lines& lines)
      : GeneratedKernel(instruction.op.name()),
        address_(instruction),
        op_(op),
        backward_(instruction.op.as<ClassLossBackward>() != nullptr),
        grid_(grid_for(instruction, op, lines)) {
    const DType scores = instruction.operands[ClassLoss::kScores].dtype;
    const DType target = instruction.operands[ClassLoss::kTarget].dtype;
    std::vector<Entry> entries{{name(), backward_ ? "backward()" : "forward()"}};
    if (!backward_) entries.push_back({name() + "_blocks", "finish_blocks()"});
    if (sums_blocks()) set_workspace_bytes(grid_.blocks() * 2 * size_of(widened(scores)));
    define("class_loss.cuh",
           fmt::format("ClassLossKernel<{}, {}, {}, {}, {}, {}, {}, {}, {}>", element_type(scores),
                       element_type(widened(scores)), element_type(target), element_type(op.dtype), grid_.width(),
                       grid_.is_across(), op.from_logits ? grid_.held_packs() : 0, op.from_logits,
                       op.smoothed || is_floating(target)),
           std::move(entries));
  }

 private:
  [[nodiscard]] bool sums_blocks() const {
    return !backward_ && op_.reduction != Reduction::none && grid_.blocks() > 1;
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    Fields fields;
    // The loss and the divisor lie in the same places, whether as results or as inputs of the backward pass.
    for (const std::size_t operand :
         {ClassLoss::kScores, ClassLoss::kTarget, ClassLoss::kWeight, ClassLossBackward::kGradient,
          ClassLossBackward::kDivisor, ClassLossBackward::kDivisor + 1}) {
      fields.add(address_(arguments, operand));
    }
    fields.add(workspace, arguments[ClassLoss::kIgnored], arguments[ClassLoss::kSmoothing],
               std::int64_t{op_.reduction != Reduction::none}, grid_.blocks(), Context::get().fault_slot(),
               op_.bad_label_message());
    launch_entry(0, grid_.dimensions(), dim3(kBlockThreads), grid_.add_to(fields));
    if (sums_blocks()) launch_entry(1, dim3(1), dim3(kBlockThreads), fields);
  }

  OptionalOperands address_;
  ClassLoss op_;
  bool backward_;
  LineGrid grid_;
};

}  // namespace

GeneratedKernelPtr class_loss_kernel(const Instruction& instruction) {
  const auto* backward = instruction.op.as<ClassLossBackward>();
  const ClassLoss* op = backward != nullptr ? &backward->forward : instruction.op.as<ClassLoss>();
  if (op == nullptr) return nullptr;
  const Access& scores = instruction.operands[ClassLoss::kScores];
  if (numel(scores.shape) == 0) return nullptr;
  const ops::Lines lines = ops::Lines::along(scores, class_dim(scores.shape));
  if (lines.are_few_and_long() || !LineGrid::can_number(lines)) return nullptr;
  return std::make_shared<ClassLossKernel>(instruction, *op, lines);
}

}  // namespace reel::cuda
