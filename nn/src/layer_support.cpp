#include "layer_support.h"

#include <reel/core/creation.h>
#include <reel/internal/fail.h>

#include <cmath>

namespace reel::nn::detail {

void require_at_least(const char* layer, const char* name, std::int64_t value, std::int64_t minimum) {
  if (value < minimum) fail("{}: {} is {}, but must be at least {}", layer, name, value, minimum);
}

void require_at_least(const char* layer, const char* name, Size2 value, std::int64_t minimum) {
  if (value.h < minimum || value.w < minimum) {
    fail("{}: {} is [{}, {}], but must be at least {}", layer, name, value.h, value.w, minimum);
  }
}

void require_fraction(const char* layer, const char* name, double value) {
  if (std::isnan(value) || value < 0 || value > 1) fail("{}: {} is {}, but must be from 0 to 1", layer, name, value);
}

Tensor initial_values(const Shape& shape, double fan_in) {
  const double bound = 1 / std::sqrt(fan_in);
  return empty(shape).uniform_(-bound, bound);
}

}  // namespace reel::nn::detail
