#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "tasks.h"

namespace reel::bench {

/// One step's worth of work, as peers/workloads.py defines it.
struct Workload {
  std::string_view name;
  Task (*build)(DType precision);
  /// What a fused step should take on an H100 in 16 bits.
  std::optional<double> target_ms{};
  /// Overrides the precision that was asked for.
  std::optional<DType> precision{};
};

std::span<const Workload> workloads();

}  // namespace reel::bench
