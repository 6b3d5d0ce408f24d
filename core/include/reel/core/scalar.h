#pragma once

#include <reel/core/dtype.h>

#include <bit>
#include <cstdint>
#include <type_traits>

namespace reel {

/// A number on the host: a bool, an i64 or an f64.
class Scalar {
 public:
  constexpr Scalar() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr Scalar(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      dtype_ = DType::f64;
      bits_ = std::bit_cast<std::int64_t>(static_cast<double>(value));
    } else {
      dtype_ = std::is_same_v<T, bool> ? DType::boolean : DType::i64;
      bits_ = static_cast<std::int64_t>(value);
    }
  }

  [[nodiscard]] constexpr DType dtype() const { return dtype_; }
  [[nodiscard]] constexpr std::int64_t bits() const { return bits_; }
  [[nodiscard]] constexpr double to_double() const {
    return dtype_ == DType::f64 ? std::bit_cast<double>(bits_) : static_cast<double>(bits_);
  }

 private:
  std::int64_t bits_ = 0;
  DType dtype_ = DType::i64;
};

}  // namespace reel
