#pragma once

#include <cstdint>

namespace reel::optim {

struct WarmupCosineOptions {
  std::int64_t warmup_steps = 0;
  double final_lr = 0;
};

/// A learning rate for each step: `optimizer.set_lr(schedule(step))`. It rises in equal increments to `peak_lr` over
/// the warm-up, falls along half a cosine to reach `final_lr` at `total_steps`, and stays there.
class WarmupCosine {
 public:
  WarmupCosine(double peak_lr, std::int64_t total_steps, const WarmupCosineOptions& options = {});

  /// Steps count from 0.
  double operator()(std::int64_t step) const;

 private:
  double peak_lr_;
  std::int64_t total_steps_;
  WarmupCosineOptions options_;
};

}  // namespace reel::optim
