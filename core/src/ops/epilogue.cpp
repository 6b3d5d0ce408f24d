#include "ops/epilogue.h"

#include <reel/internal/apply.h>
#include <reel/internal/map.h>

#include <numeric>

namespace reel::ops {

ResultSpecs MatmulWithEpilogue::infer(Inputs inputs) const {
  return ResultSpecs::filled(keeps_product ? 2 : 1, product.infer(inputs)[0]);
}

Results MatmulWithEpilogue::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor plain = apply(product, inputs)[0];
  const Tensor activated = map(formula_of(activation), {&plain, 1});
  return keeps_product ? Results{activated, plain} : Results{activated};
}

Results ConvWithEpilogue::decompose(Inputs inputs, Inputs /*targets*/) const {
  std::vector<Tensor> terms(inputs.begin() + 1, inputs.end());
  terms[0] = call(conv(), inputs[0], inputs[1]);
  const std::vector<expr::Expr> variables = expr::new_variables(terms.size());
  std::vector total{std::accumulate(variables.begin() + 1, variables.end(), variables[0])};
  if (has_relu != 0) total = formula_of(Activation::relu).applied_to(total);
  return {map(expr::interned({"conv_epilogue"}, variables, total), terms)};
}

std::optional<Conv> conv_of(const Op& op) {
  if (const auto* finished = op.as<ConvWithEpilogue>()) return finished->conv();
  const auto* conv = op.as<Conv>();
  return conv != nullptr ? std::optional(*conv) : std::nullopt;
}

const Matmul* matmul_of(const Op& op) {
  const auto* finished = op.as<MatmulWithEpilogue>();
  return finished != nullptr ? &finished->product : op.as<Matmul>();
}

}  // namespace reel::ops
