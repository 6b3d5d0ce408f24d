#include <algorithm>

#include "ops/conv.h"
#include "ops/map.h"
#include "ops/norm.h"
#include "plan/passes/chain.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"

namespace reel::plan {
namespace {

/// A vector [K], shaped to broadcast along dimension `dim` of `rank`. A number does so already.
Access along(Access values, std::size_t dim, std::size_t rank) {
  if (values.is_number) return values;
  const std::int64_t count = values.shape[0];
  values.shape = values.strides = Shape::filled(rank - dim, 1);
  values.shape[0] = count;
  return values;
}

class NormFolder {
 public:
  explicit NormFolder(Program& program) : program_(program), flow_(program), editor_(program) {}

  void run() {
    for (std::size_t index = 0; index < program_.instructions.size(); ++index) {
      const auto* conv = program_.instructions[index].op.as<ops::Conv>();
      if (conv != nullptr && conv->form == ops::Conv::Form::forward) fold_into(index);
    }
    editor_.commit();
    drop_dead_work(program_);
  }

 private:
  [[nodiscard]] bool is_constant(const Access& operand) const {
    return operand.is_number || (program_.buffers[operand.slot].is_model_state && flow_.writers(operand.slot).empty());
  }

  /// What `operand` is a cast of, or else itself.
  [[nodiscard]] Access uncast(const Access& operand) const {
    const std::size_t writer = flow_.sole_writer(operand);
    if (writer == Dataflow::kNone) return operand;
    const Instruction& copy = program_.instructions[writer];
    const bool is_cast = is_copy(copy) && same_elements(copy.operands[1], operand) &&
                         copy.operands[0].shape == operand.shape && is_floating(copy.operands[0].dtype);
    return is_cast ? copy.operands[0] : operand;
  }

  void fold_into(std::size_t index) {
    Instruction& conv = program_.instructions[index];
    Chain chain(program_, flow_, index);
    const std::optional<Access> bias = chain.take_bias();
    const Instruction* norm = chain.next();
    const auto* op = norm != nullptr ? norm->op.as<ops::BatchNormInference>() : nullptr;
    const Access filters = uncast(conv.operands[1]);
    const auto constant = [&](const Access& operand) { return is_constant(operand); };
    if (op == nullptr || !same_elements(norm->operands[0], chain.value()) || !is_constant(filters) ||
        (bias && !is_constant(*bias)) || !std::ranges::all_of(norm->inputs().subspan(1), constant)) {
      return;
    }
    const Access y = conv.operands[2];
    const std::size_t rank = y.shape.size();
    const TensorSpec per_channel = dense_spec({y.shape[1]}, widened(y.dtype), y.device);
    const Access scale = editor_.compute_before(
        index,
        expr::formula({"norm_scale"}, [](X weight, X variance, X eps) { return weight * rsqrt(variance + eps); }),
        {norm->operands[1], norm->operands[4], program_.add_constant(static_cast<double>(op->eps))}, per_channel);
    conv.operands[1] = editor_.compute_before(
        index, expr::formula({"scaled_filters"}, [](X filter, X factor) { return filter * factor; }),
        {filters, along(scale, 0, rank)}, conv.operands[1]);
    const Access shift = editor_.compute_before(
        index,
        expr::formula({"norm_shift"}, [](X old, X mean, X factor, X added) { return (old - mean) * factor + added; }),
        {bias ? *bias : program_.add_constant(0), norm->operands[3], scale, norm->operands[2]}, per_channel);

    chain.advance();
    for (const std::size_t position : std::span(chain.positions()).subspan(1)) editor_.remove(position);
    ops::Map add = ops::Map::in_place_of(expr::formula({"conv_bias"}, [](X a, X b) { return a + b; }));
    add.in_place = false;
    editor_.insert_before(chain.positions().back(), {add, y.device, {y, along(shift, 1, rank), chain.value()}, 2});
  }

  Program& program_;
  Dataflow flow_;
  Editor editor_;
};

}  // namespace

void fold_norms(Program& program) { NormFolder(program).run(); }

}  // namespace reel::plan
