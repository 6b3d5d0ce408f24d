#include <reel/autograd/loss_scale.h>
#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <cmath>
#include <map>

namespace reel {

LossScale::LossScale(const LossScaleOptions& options) : options_(options) {
  if (!(options.min_scale > 0 && options.init_scale >= options.min_scale && std::isfinite(options.init_scale))) {
    fail("LossScale: init_scale is {} and min_scale is {}, but 0 < min_scale <= init_scale is needed",
         options.init_scale, options.min_scale);
  }
  if (!(options.growth_factor >= 1 && options.backoff_factor > 0 && options.backoff_factor < 1)) {
    fail("LossScale: growth_factor is {} and backoff_factor is {}, but they must be at least 1 and between 0 and 1",
         options.growth_factor, options.backoff_factor);
  }
  if (options.growth_interval < 1 || options.patience < 1) {
    fail("LossScale: growth_interval is {} and patience is {}, but both must be positive", options.growth_interval,
         options.patience);
  }
  scale_ = full({}, options.init_scale);
  finite_steps_ = zeros({}, {.dtype = DType::i32});
  failed_steps_ = zeros({}, {.dtype = DType::i32});
}

void LossScale::move_to(Device device) {
  for (Tensor* state : {&scale_, &finite_steps_, &failed_steps_}) *state = state->to(device);
}

void LossScale::unscale(std::span<Tensor> gradients, const Tensor& overflow) const {
  std::map<DType, std::vector<Tensor>> by_dtype;
  for (Tensor& gradient : gradients) {
    if (!gradient.defined()) continue;
    if (gradient.device() == scale_.device() && !OpObserver::any_tracks({&gradient, 1})) {
      by_dtype[gradient.dtype()].push_back(gradient);
      continue;
    }
    // An outer tape follows this gradient, so not in place. It saves the divisor, which is about to change.
    gradient = (gradient / scale_.clone().to(gradient.device())).to(gradient.dtype());
    overflow.add_(logical_not(all(isfinite(gradient))).to(overflow.device()));
  }
  const auto math = [](X scale, X gradient) { return std::vector{gradient * (1 / scale), !isfinite(gradient)}; };
  for (const auto& [dtype, rows] : by_dtype) {
    for_each(expr::formula({"unscale"}, math),
             {.count = rows.size(), .shared = {&scale_, 1}, .targets = rows, .flag = overflow, .updates_state = false});
  }
}

void LossScale::update(const Tensor& overflow) const {
  const auto math = [](X overflowed, X growth, X backoff, X interval, X floor, X scale, X finite_steps,
                       X failed_steps) {
    const expr::Expr grows = finite_steps + 1 >= interval;
    const expr::Expr grown = where(grows && isfinite(scale * growth), scale * growth, scale);
    return std::vector{where(overflowed, maximum(scale * backoff, floor), grown),
                       where(overflowed || grows, 0, finite_steps + 1),
                       where(overflowed && scale <= floor, failed_steps + 1, 0)};
  };
  const std::array shared{overflow, number(options_.growth_factor), number(options_.backoff_factor),
                          number(options_.growth_interval), number(options_.min_scale)};
  for_each(expr::formula({"loss_scale_update"}, math),
           {.shared = shared, .targets = std::array{scale_, finite_steps_, failed_steps_}});
  check_range(failed_steps_, options_.patience,
              "LossScale: the gradients were not finite for {0} steps in a row at the minimum scale, so the model has "
              "diverged");
}

}  // namespace reel
