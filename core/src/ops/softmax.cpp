#include "ops/softmax.h"

#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/core/softmax.h>
#include <reel/internal/apply.h>
#include <reel/internal/map.h>
#include <reel/internal/map_sum.h>

namespace reel {
namespace ops {

ResultSpecs Softmax::infer(Inputs inputs) { return {dense_like(inputs[0].spec())}; }

void Softmax::vjp(Backward& pass) const {
  const Tensor& y = pass.result(0);
  pass.give(0, call(SoftmaxBackward{*this}, y, with_layout_of(pass.gradient(0), y.spec())));
}

Results Softmax::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor& x = inputs[0];
  const Tensor top = amax(x, dim, {.keepdim = true});
  const Tensor total = map_sum({"softmax_total"}, [](X a, X b) { return exp(a - b); }, SumOver{dim, true}, x, top);
  if (!log) return {map_to(x.dtype(), {"share"}, [](X a, X b, X c) { return exp(a - b) / c; }, x, top, total)};
  return {map_to(x.dtype(), {"log_share"}, [](X a, X b, X c) { return a - b - c; }, x, top, reel::log(total))};
}

Results SoftmaxBackward::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor& y = inputs[0];
  const Tensor& dy = inputs[1];
  const Tensor total = map_sum(
      {"product"}, [](X a, X b) { return a * b; }, SumOver{forward.dim, true}, dy,
      forward.log ? Operand(1) : Operand(y));
  if (forward.log) {
    return {map_to(y.dtype(), {"log_softmax_gradient"}, [](X a, X da, X b) { return da - exp(a) * b; }, y, dy, total)};
  }
  return {map_to(y.dtype(), {"softmax_gradient"}, [](X a, X da, X b) { return a * (da - b); }, y, dy, total)};
}

}  // namespace ops

namespace {

Tensor normalized_exp(const Tensor& x, int dim, bool log) {
  ops::Softmax op{0, log};
  require_floating(op.name(), "input", x);
  op.dim = static_cast<std::uint8_t>(wrap_dim(op.name(), dim, x.shape()));
  return x.dim() == 0 ? call(op, x.unsqueeze(0)).squeeze() : call(op, with_layout_of(x, x.spec()));
}

}  // namespace

Tensor softmax(const Tensor& x, int dim) { return normalized_exp(x, dim, false); }
Tensor log_softmax(const Tensor& x, int dim) { return normalized_exp(x, dim, true); }

}  // namespace reel
