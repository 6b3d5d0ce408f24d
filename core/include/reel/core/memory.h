#pragma once

#include <reel/core/device.h>

#include <cstdint>

namespace reel {

/// Bytes. Freed memory stays reserved, so that the next tensor need not wait for the driver.
struct MemoryStats {
  std::int64_t allocated = 0;
  std::int64_t reserved = 0;
  std::int64_t peak_allocated = 0;
  std::int64_t peak_reserved = 0;
};

MemoryStats memory_stats(Device device = default_device());
void reset_peak_memory(Device device = default_device());

/// Gives reserved memory that no tensor uses back to the system.
void trim_memory(Device device = default_device());

}  // namespace reel
