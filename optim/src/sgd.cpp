#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>
#include <reel/optim/sgd.h>

#include <cmath>

namespace reel::optim {
namespace {

using expr::Expr;

const expr::Formula& plain_update() {
  return expr::formula({"sgd"}, [](X finite, X lr, X decay, X gradient, X weight) {
    return where(finite, weight - lr * (gradient + decay * weight), weight);
  });
}

const expr::Formula& momentum_update() {
  return expr::formula(
      {"sgd_momentum"}, [](X finite, X lr, X decay, X momentum, X nesterov, X gradient, X weight, X old_velocity) {
        const Expr slope = gradient + decay * weight;
        const Expr velocity = momentum * old_velocity + slope;
        const Expr direction = where(nesterov, slope + momentum * velocity, velocity);
        return std::vector{where(finite, weight - lr * direction, weight), where(finite, velocity, old_velocity)};
      });
}

}  // namespace

SGD::SGD(ParameterList parameters, const SGDOptions& options)
    : Optimizer("SGD", std::move(parameters), options.lr), options_(options) {
  require_in_range("momentum", options.momentum, INFINITY);
  require_in_range("weight_decay", options.weight_decay, INFINITY);
  if (options.nesterov && options.momentum == 0) fail("SGD: nesterov needs a momentum above 0");
  if (options.momentum != 0) add_elementwise_state();
}

void SGD::update(const Batch& batch) const {
  const bool has_momentum = options_.momentum != 0;
  const std::array shared{batch.finite.tensor(), number(lr()), number(options_.weight_decay), number(options_.momentum),
                          number(options_.nesterov)};
  for_each(has_momentum ? momentum_update() : plain_update(), {.count = batch.gradients.size(),
                                                               .shared = Inputs(shared).first(has_momentum ? 5 : 3),
                                                               .sources = batch.gradients,
                                                               .targets = batch.targets});
}

}  // namespace reel::optim
