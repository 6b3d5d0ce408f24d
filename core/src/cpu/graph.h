#pragma once

#include "runtime/backend.h"

namespace reel::cpu {

/// The CPU replays a plan just as the GPU does, transfers and all, so that CI covers the planner. A task that may run
/// beside others runs as late as it may, which is when a missing dependency would show.
std::unique_ptr<Graph> loop_graph(std::vector<Task> tasks);

}  // namespace reel::cpu
