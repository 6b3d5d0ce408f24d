#include <reel/internal/fail.h>
#include <reel/optim/schedule.h>

#include <cmath>
#include <numbers>

namespace reel::optim {

WarmupCosine::WarmupCosine(double peak_lr, std::int64_t total_steps, const WarmupCosineOptions& options)
    : peak_lr_(peak_lr), total_steps_(total_steps), options_(options) {
  if (!(peak_lr >= 0 && options.final_lr >= 0 && std::isfinite(peak_lr + options.final_lr))) {
    fail("WarmupCosine: peak_lr is {} and final_lr is {}, but both must be finite and not negative", peak_lr,
         options.final_lr);
  }
  if (total_steps < 1 || options.warmup_steps < 0 || options.warmup_steps > total_steps) {
    fail("WarmupCosine: total_steps is {} and warmup_steps is {}, but there must be a step, and the warm-up must fit",
         total_steps, options.warmup_steps);
  }
}

double WarmupCosine::operator()(std::int64_t step) const {
  const std::int64_t warmup = options_.warmup_steps;
  if (step < 0) fail("WarmupCosine: step {} is negative", step);
  if (step < warmup) return peak_lr_ * static_cast<double>(step + 1) / static_cast<double>(warmup);
  if (step >= total_steps_) return options_.final_lr;
  const double progress = static_cast<double>(step - warmup) / static_cast<double>(total_steps_ - warmup);
  return std::lerp(options_.final_lr, peak_lr_, (1 + std::cos(std::numbers::pi * progress)) / 2);
}

}  // namespace reel::optim
