#pragma once

#include <reel/nn/state.h>

#include <cstdint>

// What the constructors of layers share.
namespace reel::nn::detail {

void require_at_least(const char* layer, const char* name, std::int64_t value, std::int64_t minimum);
void require_at_least(const char* layer, const char* name, Size2 value, std::int64_t minimum);
void require_fraction(const char* layer, const char* name, double value);

/// PyTorch's default for weights and biases: uniform in +-1 / sqrt(fan_in).
Tensor initial_values(const Shape& shape, double fan_in);

}  // namespace reel::nn::detail
