#pragma once

#include <reel/reel.h>

#include <memory>
#include <span>
#include <string_view>

namespace reel::bench {

/// Random inputs and their labels.
struct Batches {
  data::Batch (*draw)(const Shape& shape, std::int64_t classes);
  Shape shape;
  std::int64_t classes;
};

/// One training step's worth of work, as peers/workloads.py defines it.
struct Workload {
  std::string_view name;
  nn::Sequential (*model)();
  Batches batches;
  std::unique_ptr<optim::Optimizer> (*optimizer)(ParameterList parameters);
  /// The time of PyTorch's eager step replayed as one CUDA graph, on an H100 in bf16.
  double target_ms;
};

std::span<const Workload> workloads();

}  // namespace reel::bench
