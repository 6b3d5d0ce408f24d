#include <reel/core/creation.h>
#include <reel/nn/activations.h>

#include "layer_support.h"

namespace reel::nn {

PReLU::PReLU(std::int64_t num_parameters, double init) {
  detail::require_at_least("PReLU", "num_parameters", num_parameters, 1);
  weight = Parameter{full({num_parameters}, init)};
}

}  // namespace reel::nn
