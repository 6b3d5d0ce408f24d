#pragma once

#include <reel/nn/fields.h>
#include <reel/nn/state.h>

namespace reel::nn {

/// In training, zeroes each element with probability `p` and divides the others by 1 - p.
class Dropout : detail::MoveOnly {
 public:
  Dropout() = default;
  explicit Dropout(double p);

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

  Mode mode;

 private:
  double p_ = 0.5;
};

}  // namespace reel::nn
