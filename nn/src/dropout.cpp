#include <reel/core/dropout.h>
#include <reel/nn/dropout.h>

#include <array>

#include "layer_support.h"

namespace reel::nn {
namespace {

constexpr std::array kNames{"Dropout", "Dropout1d", "Dropout2d", "Dropout3d"};
constexpr std::array kFunctions{dropout, dropout1d, dropout2d, dropout3d};

}  // namespace

template <int kDims>
DropoutNd<kDims>::DropoutNd(double p) : p_(p) {
  detail::require_fraction(kNames[kDims], "p", p);
}

template <int kDims>
Tensor DropoutNd<kDims>::operator()(const Tensor& x) const {
  return kFunctions[kDims](x, p_, mode.training);
}

template <int kDims>
void DropoutNd<kDims>::fields(Fields& field) {
  field("mode", mode);
  field("p", p_);
}

template class DropoutNd<0>;
template class DropoutNd<1>;
template class DropoutNd<2>;
template class DropoutNd<3>;

}  // namespace reel::nn
