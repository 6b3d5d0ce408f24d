#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace reel {

enum class DType : std::uint8_t { f64, f32, bf16, f16, i64, i32, u8, boolean };

constexpr bool is_floating(DType dtype) { return dtype <= DType::f16; }
constexpr bool is_half(DType dtype) { return dtype == DType::bf16 || dtype == DType::f16; }

/// Bytes per element.
constexpr std::int64_t size_of(DType dtype) {
  if (dtype == DType::f64 || dtype == DType::i64) return 8;
  if (dtype == DType::f32 || dtype == DType::i32) return 4;
  return is_half(dtype) ? 2 : 1;
}

/// The type that sums and statistics of `dtype` are kept in: f32 for the 16-bit types, otherwise `dtype` itself.
constexpr DType widened(DType dtype) { return is_half(dtype) ? DType::f32 : dtype; }

/// The smallest type that holds both, by PyTorch's rules: floats beat integers, and bf16 with f16 gives f32.
constexpr DType promote(DType a, DType b) {
  if (a != b && is_half(a) && is_half(b)) return DType::f32;
  return a < b ? a : b;
}

/// The smallest dtype that holds the values of the C++ type `T`.
template <class T>
  requires std::is_arithmetic_v<T>
constexpr DType dtype_of() {
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::f32 : DType::f64;
  if (sizeof(T) == 1 && std::is_unsigned_v<T>) return DType::u8;
  return sizeof(T) < 4 || (sizeof(T) == 4 && std::is_signed_v<T>) ? DType::i32 : DType::i64;
}

std::string_view to_string(DType dtype);
std::ostream& operator<<(std::ostream& stream, DType dtype);

}  // namespace reel
