#pragma once

#include <reel/optim/optimizer.h>

namespace reel::optim {

struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double weight_decay = 0;
  bool nesterov = false;
};

/// Stochastic gradient descent, as PyTorch defines it.
class SGD : public Optimizer {
 public:
  explicit SGD(ParameterList parameters, const SGDOptions& options = {});

 private:
  void update(const Batch& batch) const override;

  SGDOptions options_;
};

}  // namespace reel::optim
