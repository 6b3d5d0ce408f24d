#pragma once

#include <span>
#include <string>

#include "cuda/generated/formula_source.h"
#include "ops/fused.h"

namespace reel::cuda {

/// How a fused kernel reaches one of its operands.
struct RegionPort {
  DType dtype;
  /// One of the device's `Step`s, along a row.
  std::string_view step;
  bool varies_by_row = false;
  /// Whether it has one short row's values, and the kernel sees several such rows as one.
  bool is_periodic = false;
};

/// The functions that cuda/device/fused.cuh calls. `columns` is empty if nothing is reduced down the columns.
struct RegionSource {
  std::string rows;
  std::string columns;
};

/// Each thread has `elements` of a row.
RegionSource region_source(const ops::Region& region, std::span<const RegionPort> ports, std::int64_t elements);

}  // namespace reel::cuda
