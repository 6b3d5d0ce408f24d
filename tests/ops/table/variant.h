#pragma once

#include <reel/core/tensor.h>

#include <string>
#include <vector>

namespace reel::testing {

enum class Layout : std::uint8_t {
  contiguous,
  offset,         ///< Dense, but starting one element past an aligned address.
  padded,         ///< Rows that are part of longer rows.
  strided,        ///< Every other element of the last dimension.
  transposed,     ///< Column-major for the first, third and fifth input, so that an op meets two orders at once.
  channels_last,  ///< For inputs with at least three dimensions.
  expanded,       ///< The last dimension repeats one value with stride 0.
};

/// How the values of a scenario are handed to an op.
struct Variant {
  /// What the floating inputs are rounded to.
  DType dtype = DType::f32;
  Layout layout = Layout::contiguous;
  /// The inputs are f32, and the op runs under `Autocast{dtype}`.
  bool autocast = false;
};

std::string to_string(const Variant& variant);

/// The contiguous CPU tensors `values` as `variant` has them on `device`. Memory around a view holds NaN (or 99).
std::vector<Tensor> arrange(const std::vector<Tensor>& values, const Variant& variant, Device device);

/// Contiguous CPU copies, with the floating ones in f64.
std::vector<Tensor> exact_copies(const std::vector<Tensor>& tensors);

}  // namespace reel::testing
