#include <reel/core/creation.h>
#include <reel/internal/apply.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "cuda/cudnn/library.h"
#include "ops/norm.h"
#include "plan/decomposition.h"

// cuDNN's norms want all their parameters, in at least f32, and give all their gradients.
namespace reel::cuda::cudnn {
namespace {

/// A norm's forward op, backward op or inference op, spelled as conversions and the same op in the form cuDNN takes.
template <class NormOp>
struct Completed {
  NormOp op;
  std::size_t first_parameter;
  std::size_t parameter_count;

  [[nodiscard]] const char* name() const { return op.name(); }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const { return op.infer(inputs); }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const Tensor& x = inputs[0];
    const DType wide = widened(x.dtype());
    std::vector<Tensor> complete(inputs.begin(), inputs.end());
    for (std::size_t i = 0; i < parameter_count; ++i) {
      Tensor& values = complete[first_parameter + i];
      values = is_number(values) ? full({x.size(1)}, i == 0 ? 1 : 0, {wide, x.device()}) : values.to(wide);
    }
    Results results = apply(with_all_results(op), complete);
    while (results.size() > infer(inputs).size()) results.erase(results.size() - 1);
    return results;
  }

  static Op with_all_results(NormOp whole) {
    if constexpr (std::is_same_v<NormOp, ops::NormBackward>) whole.gradients = whole.forward.gradient_count();
    return whole;
  }
};

template <class NormOp>
KernelPtr complete(const Instruction& instruction, const Completed<NormOp>& op, bool lacks_results, Effort effort) {
  const auto is_wide = [](const Access& values) { return !values.is_number && !is_half(values.dtype); };
  if (!lacks_results &&
      std::ranges::all_of(instruction.inputs().subspan(op.first_parameter, op.parameter_count), is_wide)) {
    return nullptr;
  }
  Instruction completed = instruction;
  completed.op = op;
  const auto runs_on_cudnn = [&](const Instruction& part) {
    return &part.op.type() == &instruction.op.type() && kernel_for_layer(part, effort) != nullptr;
  };
  if (std::ranges::none_of(plan::decomposed(completed).instructions, runs_on_cudnn))
    throw Unsupported(to_string(instruction));
  return plan::prepare_decomposition(completed, effort);
}

}  // namespace

KernelPtr norm_parameters(const Instruction& instruction, Effort effort) {
  if (const auto* op = instruction.op.as<ops::Norm>()) {
    return complete(instruction, Completed<ops::Norm>{*op, 1, op->gradient_count() - 1}, false, effort);
  }
  if (const auto* op = instruction.op.as<ops::NormBackward>()) {
    return complete(instruction, Completed<ops::NormBackward>{*op, 2, 1}, op->gradients == 1, effort);
  }
  const auto* op = instruction.op.as<ops::BatchNormInference>();
  return op != nullptr ? complete(instruction, Completed<ops::BatchNormInference>{*op, 1, 4}, false, effort) : nullptr;
}

}  // namespace reel::cuda::cudnn
