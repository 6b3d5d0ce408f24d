#include "ops/epilogue.h"

#include <reel/core/reduce.h>
#include <reel/internal/apply.h>
#include <reel/internal/map.h>

#include <numeric>

#include "ops/images.h"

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

ResultSpecs ConvWithMoments::infer(Inputs inputs) const {
  const TensorSpec y = conv.infer(inputs)[0];
  const TensorSpec moment = per_channel(y, DType::f32);
  return {y, moment, moment};
}

Results ConvWithMoments::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor y = apply(conv, inputs)[0];
  Axes pixels{0};
  for (int dim = 2; dim < y.dim(); ++dim) pixels.dims.push_back(dim);
  const auto [variance, mean] = var_mean(y, pixels, {.correction = 0, .keepdim = true, .dtype = DType::f32});
  return {y, variance, mean};
}

TensorSpec per_channel(const TensorSpec& images, DType dtype) {
  Shape shape = Shape::filled(images.shape.size(), 1);
  shape[1] = images.shape[1];
  return image_spec(shape, dtype, images.device);
}

std::optional<Conv> conv_of(const Op& op) {
  if (const auto* measured = op.as<ConvWithMoments>()) return measured->conv;
  if (const auto* finished = op.as<ConvWithEpilogue>()) return finished->conv();
  const auto* conv = op.as<Conv>();
  return conv != nullptr ? std::optional(*conv) : std::nullopt;
}

const Matmul* matmul_of(const Op& op) {
  const auto* finished = op.as<MatmulWithEpilogue>();
  return finished != nullptr ? &finished->product : op.as<Matmul>();
}

}  // namespace reel::ops
