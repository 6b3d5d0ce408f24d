#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <set>
#include <span>
#include <string>

namespace reel::cuda {

/// A header that generated source may include. The build embeds them from kernels/ and cuda/device/.
struct EmbeddedHeader {
  const char* name;
  const char* text;
};
std::span<const EmbeddedHeader> embedded_headers();

/// Machine code for `source`, from the disk cache or from NVRTC. It needs no GPU.
std::string compile_source(const std::string& source, int architecture);

/// Compiles those of `sources` that are new to this process, on all cores, ready for `load_kernel`.
void compile_together(const std::set<std::string>& sources);

/// The `extern "C"` kernel `entry` of `source`, which is compiled and loaded once in a process.
cudaKernel_t load_kernel(const std::string& source, const std::string& entry);

/// While it lives, this thread's kernels of at most `most_blocks` may be set up while the kernel before them still
/// runs. That is programmatic dependent launch, which needs compute capability 9.0.
class EarlyLaunches {
 public:
  explicit EarlyLaunches(std::int64_t most_blocks);
  ~EarlyLaunches();
  EarlyLaunches(const EarlyLaunches&) = delete;
  EarlyLaunches& operator=(const EarlyLaunches&) = delete;
};

/// Queues a kernel that takes one struct.
void launch(cudaKernel_t kernel, dim3 grid, dim3 block, const void* parameters);

}  // namespace reel::cuda
