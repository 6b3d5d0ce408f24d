#pragma once

#include <reel/reel.h>

#include <memory>
#include <span>
#include <string_view>

namespace reel::bench {

/// One training step's worth of work, as peers/workloads.py defines it.
struct Workload {
  std::string_view name;
  nn::Sequential (*model)();
  Shape images;
  std::int64_t classes;
  std::unique_ptr<optim::Optimizer> (*optimizer)(ParameterList parameters);
  /// The time of PyTorch's eager step replayed as one CUDA graph, on an H100 in bf16.
  double target_ms;
};

std::span<const Workload> workloads();

}  // namespace reel::bench
