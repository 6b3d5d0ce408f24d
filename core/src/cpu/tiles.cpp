#include "cpu/tiles.h"

#include <algorithm>

namespace reel::cpu {
namespace {

using element::convert;

template <class T, class Element>
void load(T* __restrict values, const std::byte* tensor, const Tile& tile) {
  const auto [columns, rows, column_step, row_step] = tile;
  for (std::int64_t row = 0; row < rows; ++row, values += columns) {
    const Element* __restrict source = reinterpret_cast<const Element*>(tensor) + row * row_step;
    if (column_step == 1) {
      for (std::int64_t i = 0; i < columns; ++i) values[i] = convert<T>(source[i]);
    } else if (column_step == 0) {
      std::fill_n(values, columns, convert<T>(*source));
    } else {
      for (std::int64_t i = 0; i < columns; ++i) values[i] = convert<T>(source[i * column_step]);
    }
  }
}

template <class T, class Element>
void store(std::byte* tensor, const T* __restrict values, const Tile& tile) {
  const auto [columns, rows, column_step, row_step] = tile;
  for (std::int64_t row = 0; row < rows; ++row, values += columns) {
    Element* __restrict target = reinterpret_cast<Element*>(tensor) + row * row_step;
    if (column_step == 1) {
      for (std::int64_t i = 0; i < columns; ++i) target[i] = convert<Element>(values[i]);
    } else {
      for (std::int64_t i = 0; i < columns; ++i) target[i * column_step] = convert<Element>(values[i]);
    }
  }
}

}  // namespace

template <class T>
TileIo<T> tile_io(DType dtype) {
  return with_element_type(dtype,
                           []<class Element>(Element) { return TileIo<T>{load<T, Element>, store<T, Element>}; });
}

template TileIo<element::f32> tile_io(DType);
template TileIo<element::f64> tile_io(DType);
template TileIo<element::i64> tile_io(DType);

}  // namespace reel::cpu
