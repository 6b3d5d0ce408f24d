#pragma once

#include <reel/optim/optimizer.h>

#include <array>

namespace reel::optim {

struct AdamWOptions {
  double lr = 1e-3;
  std::array<double, 2> betas{0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 1e-2;
};

/// Adam with decoupled weight decay, as PyTorch defines it.
class AdamW : public Optimizer {
 public:
  explicit AdamW(ParameterList parameters, const AdamWOptions& options = {});

 private:
  void update(const Batch& batch) const override;

  AdamWOptions options_;
};

}  // namespace reel::optim
