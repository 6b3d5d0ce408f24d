#pragma once

#include "cuda/device/walk.cuh"
#include "kernels/primitives.h"

namespace reel::element {

/// How an operand moves from one lane to the next.
enum class Step { number, same, dense, strided, flag, bits };

/// What a formula makes of one cursor.
template <class T, int kWidth, int kResults>
struct Computed {
  Pack<T, kWidth> results[kResults];
};

/// One thread's `kWidth` neighbouring elements of every operand. All indices are constants, so it lives in registers,
/// and offsets that no step reads are never computed.
template <class T, class Index, int kWidth, int kOperands>
struct Cursor {
  using Values = Pack<T, kWidth>;

  Argument arguments[kOperands];
  Index offsets[kWidth][kOperands];
  /// Below `kWidth` only in a tensor's last pack.
  int valid;

  void place(int operand, const Argument& argument, Index offset, Index step) {
    arguments[operand] = argument;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) offsets[i][operand] = offset + i * step;
  }

  template <class Element, Step kStep>
  Values load(int operand) const {
    const Element* data = static_cast<const Element*>(arguments[operand].data);
    const Index first = offsets[0][operand];
    Pack<Element, kWidth> pack;
    if (kStep == Step::dense && valid == kWidth) {
      pack = *reinterpret_cast<const Pack<Element, kWidth>*>(data + first);
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if constexpr (kStep == Step::number) {
          pack.lanes[i] = arguments[operand].template number<Element>();
        } else {
          const Index own = offsets[i][operand];
          pack.lanes[i] = data[kStep == Step::same || i >= valid ? first : own];
        }
      }
    }
    Values values;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values.lanes[i] = convert<T>(pack.lanes[i]);
    return values;
  }

  template <class Element, Step kStep>
  void store(int operand, const Values& values) const {
    Element* data = static_cast<Element*>(arguments[operand].data);
    Pack<Element, kWidth> pack;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) pack.lanes[i] = convert<Element>(values.lanes[i]);
    if (kStep == Step::dense && valid == kWidth) {
      *reinterpret_cast<Pack<Element, kWidth>*>(data + offsets[0][operand]) = pack;
      return;
    }
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (i >= valid) continue;
      if (kStep != Step::flag) {
        data[offsets[i][operand]] = pack.lanes[i];
      } else if (values.lanes[i] != 0) {
        *data = pack.lanes[i];  // Threads that race here all write the same value.
      }
    }
  }

  /// Gives whole packs a path of their own, in which nothing tests `valid`.
  template <class Body>
  void run(Index remaining, Body body) {
    if (remaining >= kWidth) {
      valid = kWidth;
      body(*this);
    } else {
      valid = static_cast<int>(remaining);
      body(*this);
    }
  }
};

}  // namespace reel::element
