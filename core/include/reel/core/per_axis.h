#pragma once

#include <reel/core/dims.h>

namespace reel {

/// A number for each spatial axis of a signal, an image or a volume, outermost first. One number stands for all axes.
class PerAxis {
 public:
  using Values = InlineVector<std::int64_t, 3>;

  /// No number, for options whose default follows from the others.
  PerAxis() = default;
  PerAxis(std::int64_t all) : values_{all} {}
  PerAxis(std::int64_t height, std::int64_t width) : values_{height, width} {}
  PerAxis(std::int64_t depth, std::int64_t height, std::int64_t width) : values_{depth, height, width} {}
  PerAxis(Size2 size) : values_{size.h, size.w} {}
  explicit PerAxis(const Values& values) : values_(values) {}

  [[nodiscard]] const Values& values() const { return values_; }

 private:
  Values values_;
};

}  // namespace reel
