#include <reel/core/dropout.h>
#include <reel/nn/dropout.h>

#include "layer_support.h"

namespace reel::nn {

Dropout::Dropout(double p) : p_(p) { detail::require_fraction("Dropout", "p", p); }

Tensor Dropout::operator()(const Tensor& x) const { return dropout(x, p_, mode.training); }

void Dropout::fields(Fields& field) {
  field("mode", mode);
  field("p", p_);
}

}  // namespace reel::nn
