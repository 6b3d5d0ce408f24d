#pragma once

#include <reel/core/tensor.h>

namespace reel::nn {

struct Identity {
  Tensor operator()(Tensor x) const { return x; }
};

}  // namespace reel::nn
