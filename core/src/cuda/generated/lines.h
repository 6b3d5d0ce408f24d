#pragma once

#include <cstdint>

#include "cuda/generated/kernel.h"
#include "ops/lines.h"

namespace reel::cuda {

/// How the blocks of a launch share out the lines of a tensor: see cuda/device/lines.cuh.
class LineGrid {
 public:
  /// Gives each thread about `elements` of a line, or as few more as it can. It reads packs of `width`.
  LineGrid(const ops::Lines& lines, std::int64_t width, std::int64_t elements);

  /// Whether the kernels can count that far.
  static bool can_number(const ops::Lines& lines);

  /// Cuts the lines into parts, where that makes enough blocks to fill a GPU.
  void split();

  [[nodiscard]] std::int64_t width() const { return width_; }
  [[nodiscard]] bool is_across() const { return lines_.inner > 1; }
  [[nodiscard]] std::int64_t blocks() const;
  [[nodiscard]] std::int64_t parts() const;
  [[nodiscard]] dim3 dimensions() const { return dim3(blocks(), parts()); }
  /// The packs that a thread needs to hold its whole share, or 0 if that is more than `max_elements`.
  [[nodiscard]] std::int64_t held_packs(std::int64_t max_elements = 64) const;

  Fields& add_to(Fields& fields) const;

 private:
  [[nodiscard]] std::int64_t steps() const { return is_across() ? 1 : width_; }

  ops::Lines lines_;
  std::int64_t width_;
  std::int64_t lanes_;
  std::int64_t part_length_;
};

/// The widest pack of `dtype` that divides `size` and is aligned in each of `operands` but the numbers.
std::int64_t pack_width(DType dtype, std::int64_t size, std::span<const Access> operands);

/// A grid for a kernel that holds each line in registers. Packs lie along lines, or are single elements.
LineGrid grid_to_hold(const ops::Lines& lines, DType dtype, std::span<const Access> operands);

/// The addresses of a launch's operands, in which a number, as it stands for an absent tensor, is null.
class OptionalOperands {
 public:
  explicit OptionalOperands(const Instruction& instruction);
  [[nodiscard]] const void* operator()(Arguments arguments, std::size_t operand) const {
    return operand < arguments.size() && !numbers_.has(operand) ? arguments[operand].data : nullptr;
  }

 private:
  Positions numbers_;
};

}  // namespace reel::cuda
