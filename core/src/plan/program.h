#pragma once

#include <cstdint>
#include <vector>

#include "runtime/instruction.h"

namespace reel::plan {

/// A storage, as a program sees it.
struct Buffer {
  enum class Role : std::uint8_t {
    external,   ///< It existed before the program.
    result,     ///< The program makes it, and someone still holds a handle to it.
    temporary,  ///< The program makes it, and nobody else can see it.
    kept,       ///< A temporary that lasts from one run to the next.
  };

  Role role = Role::external;
  bool is_model_state = false;
  bool written = false;
  /// The bytes that the program may touch, counted from the buffer's origin, in whole vectors.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// The first and last instructions that use it. The first is the greater if none does.
  std::size_t first_use = SIZE_MAX;
  std::size_t last_use = 0;

  [[nodiscard]] std::int64_t bytes() const { return end - begin; }
  [[nodiscard]] bool is_in_arena() const { return role == Role::temporary || role == Role::kept; }
};

/// How an instruction may run beside those that follow it.
struct Overlap {
  /// How many of them.
  std::size_t length = 0;
  /// The instructions that it needs, which may themselves still be running aside.
  std::vector<std::size_t> needs{};
};

/// A recording without its tensors and numbers. The instructions run in order.
struct Program {
  Device device = Device::cpu;
  std::vector<Instruction> instructions;
  std::vector<Buffer> buffers;
  /// Those of the recording. The slots after them are `constants`.
  std::size_t number_count = 0;
  std::vector<std::int64_t> constants{};
  /// The recording's numbers that have been seen to change, in order.
  std::vector<std::size_t> changing_numbers{};
  /// Fills the kept buffers from a model's state. It runs first, unless they are up to date.
  std::vector<Instruction> prologue{};
  /// One for each instruction, or none.
  std::vector<Overlap> overlaps{};

  /// Works out how each buffer is used, counting the prologue's instructions first.
  void measure_buffers();

  /// An operand that is all of a new buffer.
  Access add_temporary(const TensorSpec& spec);
  Access add_constant(Scalar value);

  [[nodiscard]] bool is_temporary(const Access& operand) const {
    return !operand.is_number && buffers[operand.slot].role == Buffer::Role::temporary;
  }
};

}  // namespace reel::plan
