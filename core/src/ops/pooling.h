#pragma once

#include <reel/internal/op.h>
#include <reel/internal/window.h>

// All operands are channels-last. An index is a position in an image, in row-major order, as i64.
// A plan may keep just its lowest byte, as u8.
namespace reel::ops {

/// What the forward and the backward op have in common.
struct Pooling {
  enum class Mode : std::int32_t {
    max,
    max_with_indices,
    average_with_padding,
    average_without_padding,
    /// Draws an element in proportion to its value, which is not negative, and gives its index too.
    sample,
  };

  Window window;
  Mode mode;
  /// If not zero, what an average divides by.
  std::int32_t divisor = 0;
  /// If not zero, the windows follow from the sizes of the two images, and only the rank of `window` counts.
  std::int32_t adaptive = 0;

  [[nodiscard]] bool averages() const {
    return mode == Mode::average_with_padding || mode == Mode::average_without_padding;
  }
  [[nodiscard]] bool has_indices() const { return mode == Mode::max_with_indices || mode == Mode::sample; }
  [[nodiscard]] bool overlaps() const { return adaptive != 0 || window.overlaps(); }
};

/// Takes x, and to sample, a uniform number of the widened type for each element of y. Gives y, and perhaps indices.
struct Pool {
  Pooling pooling;
  Extents count;

  [[nodiscard]] const char* name() const;
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
};

/// Takes dy, and then the indices if there are any, or x and y for a maximum.
struct PoolBackward {
  Pooling pooling;
  Extents image;

  [[nodiscard]] const char* name() const;
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Saved saves(Positions needed) const;
  void vjp(Backward& pass) const;
};

}  // namespace reel::ops
