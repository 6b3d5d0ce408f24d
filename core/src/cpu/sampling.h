#pragma once

#include <type_traits>

#include "cpu/tiles.h"
#include "runtime/kernel.h"

// The parts of `sampling_kernel`.
namespace reel::cpu {

KernelPtr resample_kernel(const Instruction& instruction);
KernelPtr affine_grid_kernel(const Instruction& instruction);
/// Null for any op but the three of `grid_sample`.
KernelPtr grid_sample_kernel(const Instruction& instruction);

/// The type that sums of `T` are kept in.
template <class T>
using Widened = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Calls `function` with a value of the element type of the floating `dtype`.
template <class Function>
decltype(auto) with_floating_type(DType dtype, Function function) {
  if (dtype == DType::f64) return function(element::f64{});
  if (dtype == DType::f32) return function(element::f32{});
  return dtype == DType::bf16 ? function(element::bf16{}) : function(element::f16{});
}

}  // namespace reel::cpu
