#include <algorithm>

#include "ops/epilogue.h"
#include "ops/map.h"
#include "ops/reduce.h"
#include "plan/fusion/member.h"
#include "plan/passes/chain.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"

namespace reel::plan {
namespace {

using ops::Activation;

bool applies(const Instruction* instruction, Activation activation) {
  const auto* map = instruction != nullptr ? instruction->op.as<ops::Map>() : nullptr;
  return map != nullptr && map->formula == &ops::formula_of(activation);
}

class EpilogueFinder {
 public:
  explicit EpilogueFinder(Program& program) : program_(program), flow_(program), editor_(program) {}

  void run() {
    for (std::size_t index = 0; index < program_.instructions.size(); ++index) {
      const Op& op = program_.instructions[index].op;
      if (const auto* product = op.as<ops::Matmul>()) finish_product(*product, index);
      if (const auto* conv = op.as<ops::Conv>(); conv != nullptr && conv->form == ops::Conv::Form::forward)
        finish_conv(*conv, index);
    }
    editor_.commit();
  }

 private:
  /// It runs in the product's place, so that others may still read that.
  void finish_product(const ops::Matmul& product, std::size_t index) {
    Instruction& instruction = program_.instructions[index];
    Chain chain(program_, flow_, index);
    const Access plain = chain.value();
    if (plain.shape.size() != 2 || widened(plain.dtype) != DType::f32) return;
    const bool keeps_product = chain.next() == nullptr;
    // The library's GELU is a little less exact than f32.
    const bool is_gelu = is_half(plain.dtype) && applies(chain.first_reader(), Activation::tanh_gelu);
    if (!is_gelu && !applies(chain.next(), Activation::relu)) return;
    chain.advance();
    editor_.remove(chain.positions().back());
    instruction.op =
        ops::MatmulWithEpilogue{product, is_gelu ? Activation::tanh_gelu : Activation::relu, keeps_product};
    instruction.operands.back() = chain.value();
    if (keeps_product) instruction.operands.push_back(plain);
  }

  [[nodiscard]] bool is_free(const Chain& chain) const {
    return std::ranges::none_of(chain.positions(), [&](std::size_t position) { return editor_.is_removed(position); });
  }

  void finish_conv(const ops::Conv& conv, std::size_t index) {
    Chain biased(program_, flow_, index);
    const std::optional<Access> bias = biased.take_bias();
    if (!bias) take_moments(conv, index);
    if (!bias || widened(bias->dtype) != DType::f32 || !is_free(biased)) return;
    Chain whole = biased;
    const std::optional<Access> residual = whole.take_residual();
    const bool has_relu = applies(whole.next(), Activation::relu);
    if (has_relu) whole.advance();
    if (has_relu && is_free(whole)) {
      replace(whole, conv, *bias, residual, true);
      return;
    }
    // A bias alone costs nothing in a loop that runs anyway.
    const auto will_fuse = [&](std::size_t reader) {
      const Op& op = program_.instructions[reader].op;
      return !editor_.is_removed(reader) && (op.as<ops::Map>() != nullptr || op.as<ops::Reduce>() != nullptr);
    };
    if (std::ranges::none_of(flow_.readers(biased.value().slot), will_fuse))
      replace(biased, conv, *bias, std::nullopt, false);
  }

  /// cuDNN has fast precompiled kernels for this in f16 alone, and not for 1 x 1 filters. On a small result, the
  /// launches that follow it cost more than the pass that it saves.
  void take_moments(const ops::Conv& conv, std::size_t index) {
    constexpr std::int64_t kLeastBytes = 8 << 20;
    Instruction& instruction = program_.instructions[index];
    const Access y = instruction.operands.back();
    if (y.dtype != DType::f16 || distinct_bytes(y) < kLeastBytes || conv.groups > 1 ||
        conv.window.axes[0].kernel == 1 || flow_.sole_writer(y) != index)
      return;
    for (const std::size_t reader : flow_.readers(y.slot)) {
      const Instruction& reduction = program_.instructions[reader];
      const auto* op = reduction.op.as<ops::Reduce>();
      if (op == nullptr || op->reducer != ops::Reducer::variance || op->correction != 0 || op->dtype != DType::f32)
        continue;
      const std::optional<Member> loop = Member::of(reduction, reader);
      if (!loop || loop->step.level != ops::Region::Level::column || loop->columns != y.shape[1] ||
          !same_memory(reduction.operands[0], y))
        continue;
      instruction.op = ops::ConvWithMoments{conv};
      for (const Access& moment : reduction.outputs()) {
        instruction.operands.push_back({ops::per_channel(y, DType::f32), false, moment.slot, moment.offset});
      }
      editor_.remove(reader);
      return;
    }
  }

  void replace(const Chain& chain, const ops::Conv& conv, Access bias, const std::optional<Access>& residual,
               bool has_relu) {
    if (!chain.can_run_at_end()) return;
    const std::size_t end = chain.positions().back();
    const Access& result = chain.value();
    if (bias.dtype != result.dtype || bias.misalignment() != 0) {
      bias = editor_.compute_before(end, ops::identity(), {bias}, dense_spec(bias.shape, result.dtype, bias.device));
    }
    static_cast<TensorSpec&>(bias) = ops::per_channel(result, result.dtype);

    std::vector<Access> operands = program_.instructions[chain.positions()[0]].operands;
    operands.back() = bias;
    if (residual) operands.push_back(*residual);
    operands.push_back(result);
    for (const std::size_t position : chain.positions()) editor_.remove(position);
    const ops::ConvWithEpilogue op{conv.window, has_relu ? 1U : 0U, conv.groups, conv.size};
    editor_.insert_before(end, {op, program_.device, operands, operands.size() - 1});
  }

  Program& program_;
  Dataflow flow_;
  Editor editor_;
};

}  // namespace

void add_epilogues(Program& program) { EpilogueFinder(program).run(); }

}  // namespace reel::plan
