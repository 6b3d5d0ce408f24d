#pragma once

#include <cstdint>
#include <string>

#include "common/compute.h"
#include "workloads.h"

// Each function returns one line of JSON, and throws if the last step's loss is not finite.
namespace reel::bench {

/// Times the workload's step by the method of peers/time_pytorch.py. For the first workload of a process, it also
/// gives the seconds from the process's start to the end of the first step that ran from a plan.
std::string measure(const Workload& workload, const examples::Compute& compute, bool first_in_process);

/// Runs just `steps` steps, for a profiler to watch.
std::string run_untimed(const Workload& workload, const examples::Compute& compute, std::int64_t steps);

/// The kernels of one compiled step.
Profile profile(const Workload& workload, const examples::Compute& compute);

}  // namespace reel::bench
