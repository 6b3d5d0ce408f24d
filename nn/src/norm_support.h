#pragma once

#include <reel/internal/fail.h>

#include <cmath>

#include "layer_support.h"

// What the constructors of norms share.
namespace reel::nn::detail {

inline void check_eps(const char* layer, double eps) {
  if (!std::isfinite(eps) || eps < 0) fail("{}: eps is {}, but must be finite and not negative", layer, eps);
}

inline void check_features(const char* layer, const char* name, const Shape& features) {
  if (features.empty()) fail("{}: {} is [], but needs at least one dimension", layer, name);
  for (const std::int64_t size : features) require_at_least(layer, name, size, 1);
}

}  // namespace reel::nn::detail
