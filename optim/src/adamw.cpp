#include <reel/internal/apply.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>
#include <reel/optim/adamw.h>

#include <cmath>

namespace reel::optim {
namespace {

using expr::Expr;

// The betas come as 1 - beta, which f32 holds accurately; beta itself would lose most digits of 1 - beta^step.
const expr::Formula& adamw_update() {
  return expr::formula({"adamw"}, [](X finite, X lr, X decay, X rate1, X rate2, X eps, X gradient, X step, X weight,
                                     X old_mean, X old_square) {
    const Expr mean = old_mean + rate1 * (gradient - old_mean);
    const Expr square = old_square + rate2 * (gradient * gradient - old_square);
    const auto unbias = [&](X rate) { return -1 / expm1(step * log1p(-rate)); };
    const Expr change = (lr * unbias(rate1)) * mean / (sqrt(square * unbias(rate2)) + eps);
    return std::vector{where(finite, weight * (1 - lr * decay) - change, weight), where(finite, mean, old_mean),
                       where(finite, square, old_square)};
  });
}

/// Takes the formula's shared values and the gradients. Each row of targets is a weight, its two moments and its
/// count of steps, which lives on the device because only the device knows whether a step is skipped.
struct AdamWStep {
  static constexpr std::size_t kShared = 6;

  static constexpr bool kIsShorthand = true;
  static const char* name() { return "adamw"; }
  static ResultSpecs infer(Inputs /*inputs*/) { return {}; }

  static Results decompose(Inputs inputs, Inputs targets) {
    const std::size_t count = inputs.size() - kShared;
    std::vector<Tensor> steps;
    std::vector<Tensor> sources;
    std::vector<Tensor> updated;
    for (std::size_t row = 0; row < count; ++row) {
      const Inputs state = targets.subspan(4 * row, 4);
      steps.push_back(state[3]);
      sources.insert(sources.end(), {inputs[kShared + row], state[3]});
      updated.insert(updated.end(), state.begin(), state.begin() + 3);
    }
    for_each(expr::formula({"adamw_count"}, [](X finite, X step) { return step + finite; }),
             {.count = count, .shared = inputs.first(1), .targets = steps});
    for_each(adamw_update(), {.count = count, .shared = inputs.first(kShared), .sources = sources, .targets = updated});
    return {};
  }
};

}  // namespace

AdamW::AdamW(ParameterList parameters, const AdamWOptions& options)
    : Optimizer("AdamW", std::move(parameters), options.lr), options_(options) {
  for (const double beta : options.betas) require_in_range("a value of betas", beta, 1);
  require_in_range("eps", options.eps, INFINITY);
  require_in_range("weight_decay", options.weight_decay, INFINITY);
  add_elementwise_state();
  add_elementwise_state();
  add_scalar_state();
}

void AdamW::update(const Batch& batch) const {
  std::vector<Tensor> inputs{batch.finite.tensor(),         number(lr()),
                             number(options_.weight_decay), number(1 - options_.betas[0]),
                             number(1 - options_.betas[1]), number(options_.eps)};
  inputs.insert(inputs.end(), batch.gradients.begin(), batch.gradients.end());
  apply(AdamWStep{}, inputs, batch.targets);
}

}  // namespace reel::optim
