#pragma once

#include <cstdint>

namespace reel {

/// What a loss makes of the losses of its elements or samples.
enum class Reduction : std::uint8_t { none, sum, mean };

}  // namespace reel
