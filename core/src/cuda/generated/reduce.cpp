#include "ops/reduce.h"

#include <reel/internal/fail.h>

#include <algorithm>
#include <limits>

#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

/// Enough to fill any current GPU. A constant, so that the order of a sum does not depend on the machine.
constexpr std::int64_t kWantedBlocks = 1024;
constexpr std::int64_t kLoadsPerThread = 4;
/// No reducer's state is larger.
constexpr std::int64_t kPartialBytes = 16;

std::int64_t power_of_two_above(std::int64_t value, std::int64_t limit) {
  return static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(value, 1, limit))));
}

std::string reducer_type(const Instruction& instruction) {
  constexpr const char* kNames[] = {"Sum", "Mean", "Max", "Min", "ArgMax", "ArgMin"};
  const DType both = promote(instruction.operands[0].dtype, instruction.operands[1].dtype);
  return fmt::format("{}<{}>", kNames[static_cast<std::size_t>(instruction.op.as<ops::Reduce>()->reducer)],
                     is_floating(both) ? widened(both) : DType::i64);
}

class ReduceKernel final : public GeneratedKernel {
 public:
  explicit ReduceKernel(const Instruction& instruction)
      : GeneratedKernel(instruction.op.name()), walk_(instruction), lanes_along_x_(!walk_.keeps_innermost()) {
    const Access& input = instruction.operands[0];
    const std::int64_t width = pack_width(input);
    shape_grid(lanes_along_x_ ? walk_.kept.count : walk_.kept.count / width,
               lanes_along_x_ ? walk_.reduced.count / width : walk_.reduced.count, width * size_of(input.dtype));
    if (parts_ > 1) set_workspace_bytes(walk_.kept.count * parts_ * kPartialBytes);
    define("reduce.cuh",
           fmt::format("ReduceKernel<{}, {}, {}, {}, {}, {}, {}, {}>", reducer_type(instruction),
                       element_type(input.dtype), element_type(instruction.operands[1].dtype), index_type(instruction),
                       walk_.kept.rank, walk_.reduced.rank, width, lanes_along_x_),
           {{name()}, {name() + "_parts", "finish_parts()"}});
  }

 private:
  [[nodiscard]] std::int64_t pack_width(const Access& input) const {
    const Walk& along = lanes_along_x_ ? walk_.reduced : walk_.kept;
    const Walk& across = lanes_along_x_ ? walk_.kept : walk_.reduced;
    const std::int64_t width = widest_pack(input.dtype);
    const bool packs =
        along.strides[0][0] == 1 && (along.sizes[0] % width == 0 || (lanes_along_x_ && along.rank == 1)) &&
        packs_align(input, outer_strides(along, 0), width) && packs_align(input, across.strides[0], width);
    return packs ? width : 1;
  }

  /// `slots` threads' worth of results, each with `loads` packs of `pack_bytes` to read.
  void shape_grid(std::int64_t slots, std::int64_t loads, std::int64_t pack_bytes) {
    lanes_ = power_of_two_above(ceil_div(loads, kLoadsPerThread), kBlockThreads);
    if (!lanes_along_x_) {
      // Along x, a block reads at least a cache line. With many results it reads more, and still makes enough blocks.
      constexpr std::int64_t kLineBytes = 128;
      const std::int64_t run =
          power_of_two_above(slots, std::max(kLineBytes / pack_bytes, slots >= 4 * kWantedBlocks ? 32L : 1L));
      lanes_ = std::min(lanes_, kBlockThreads / run);
    }
    blocks_ = ceil_div(slots, kBlockThreads / lanes_);
    if (blocks_ > std::numeric_limits<std::int32_t>::max())
      fail("{}: there are too many results for one launch", name());
    // The second launch pays only where it saves each thread many loads.
    const std::int64_t useful_parts = loads / (lanes_ * 2 * kLoadsPerThread);
    if (useful_parts >= 4) parts_ = std::min(useful_parts, ceil_div(kWantedBlocks, blocks_));
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    Fields fields;
    fields.add(arguments[0].data, arguments[1].data, workspace, parts_, walk_.kept, walk_.reduced);
    const std::int64_t slots = kBlockThreads / lanes_;
    launch_entry(0, dim3(blocks_, parts_), lanes_along_x_ ? dim3(lanes_, slots) : dim3(slots, lanes_), fields);
    constexpr std::int64_t kWarp = 32;
    if (parts_ == 1) return;
    launch_entry(1, dim3(ceil_div(walk_.kept.count, kBlockThreads / kWarp)), dim3(kWarp, kBlockThreads / kWarp),
                 fields);
  }

  ops::ReduceWalk walk_;
  bool lanes_along_x_;
  std::int64_t lanes_ = 1;
  std::int64_t blocks_ = 1;
  std::int64_t parts_ = 1;
};

}  // namespace

GeneratedKernelPtr reduce_kernel(const Instruction& instruction) { return std::make_shared<ReduceKernel>(instruction); }

}  // namespace reel::cuda
