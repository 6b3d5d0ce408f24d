#pragma once

#include "runtime/backend.h"

namespace reel::cuda {

/// A CUDA graph of `tasks`, between two kernels that perform each launch's transfers.
std::unique_ptr<Graph> capture_graph(std::span<const Task> tasks);

/// The source of those two kernels.
const std::string& transfer_source();

}  // namespace reel::cuda
