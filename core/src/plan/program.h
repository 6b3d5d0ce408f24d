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
  };

  Role role = Role::external;
  bool written = false;
  /// The bytes that the program may touch, counted from the buffer's origin, in whole vectors.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// The first and last instructions that use it. The first is the greater if none does.
  std::size_t first_use = SIZE_MAX;
  std::size_t last_use = 0;

  [[nodiscard]] std::int64_t bytes() const { return end - begin; }
};

/// A recording without its tensors and numbers. The instructions run in order.
struct Program {
  Device device = Device::cpu;
  std::vector<Instruction> instructions;
  std::vector<Buffer> buffers;
  std::size_t number_count = 0;
};

}  // namespace reel::plan
