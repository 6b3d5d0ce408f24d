#pragma once

#include <reel/core/tensor.h>

#include <cstdint>

namespace reel {

/// What a border holds. With two elements on each side of `a b c d`:
enum class PadMode : std::uint8_t {
  constant,   ///< `0 0 a b c d 0 0`
  reflect,    ///< `c b a b c d c b`. A border must be narrower than the tensor.
  replicate,  ///< `a a a b c d d d`
  circular,   ///< `c d a b c d a b`. A border may be as wide as the tensor.
};

struct PadOptions {
  PadMode mode = PadMode::constant;
  /// For `PadMode::constant` only.
  Scalar value = 0;
};

/// Adds a border. `amounts` holds a (before, after) pair for each dimension, starting from the last, and a negative
/// amount crops. The result is a new tensor in the layout of `x`.
Tensor pad(const Tensor& x, const Dims& amounts, const PadOptions& options = {});
inline Tensor pad(const Tensor& x, const Dims& amounts, Scalar value) { return pad(x, amounts, {.value = value}); }

}  // namespace reel
