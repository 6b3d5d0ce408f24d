#pragma once

#include <reel/nn/fields.h>
#include <reel/nn/state.h>

namespace reel::nn {

/// In training, zeroes with probability `p` and divides the rest by 1 - p: single elements if `kDims` is 0, and
/// otherwise whole channels of that many dimensions.
template <int kDims>
class DropoutNd : detail::MoveOnly {
 public:
  DropoutNd() = default;
  explicit DropoutNd(double p);

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

  Mode mode;

 private:
  double p_ = 0.5;
};

using Dropout = DropoutNd<0>;
using Dropout1d = DropoutNd<1>;
using Dropout2d = DropoutNd<2>;
using Dropout3d = DropoutNd<3>;

}  // namespace reel::nn
