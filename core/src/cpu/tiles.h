#pragma once

#include <reel/core/dtype.h>

#include <cstddef>
#include <cstdint>

#include "kernels/element.h"

// The CPU computes on tiles: small dense arrays of f32, f64 or i64, moved in and out of strided tensors of any type.
namespace reel::cpu {

/// Calls `function` with a value of the element type of `dtype`.
template <class Function>
decltype(auto) with_element_type(DType dtype, Function function) {
  switch (dtype) {
    case DType::f64: return function(element::f64{});
    case DType::f32: return function(element::f32{});
    case DType::bf16: return function(element::bf16{});
    case DType::f16: return function(element::f16{});
    case DType::i64: return function(element::i64{});
    case DType::i32: return function(element::i32{});
    case DType::u8: return function(element::u8{});
    case DType::boolean: break;
  }
  return function(element::boolean{});
}

/// A tile's extent, and its steps within a tensor, in elements.
struct Tile {
  std::int64_t columns;
  std::int64_t rows;
  std::int64_t column_step;
  std::int64_t row_step;

  [[nodiscard]] bool is_dense() const { return column_step == 1 && (rows == 1 || row_step == columns); }
};

template <class T>
struct TileIo {
  void (*load)(T* values, const std::byte* tensor, const Tile& tile);
  void (*store)(std::byte* tensor, const T* values, const Tile& tile);
};

/// For `T` of f32, f64 and i64.
template <class T>
TileIo<T> tile_io(DType dtype);

}  // namespace reel::cpu
