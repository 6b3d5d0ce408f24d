#include "ops/reduce.h"

#include <reel/internal/fail.h>

#include <algorithm>
#include <limits>

#include "cuda/generated/formula_source.h"
#include "cuda/generated/kernel.h"
#include "ops/map.h"

namespace reel::cuda {
namespace {

/// Enough to fill any current GPU. A constant, so that the order of a sum does not depend on the machine.
constexpr std::int64_t kWantedBlocks = 1024;
constexpr std::int64_t kWarp = 32;

std::int64_t power_of_two_above(std::int64_t value, std::int64_t limit) {
  return power_of_two_from(std::clamp<std::int64_t>(value, 1, limit));
}

class ReduceKernel final : public GeneratedKernel {
 public:
  explicit ReduceKernel(const Instruction& instruction)
      : GeneratedKernel(instruction.op.name()),
        walk_(instruction),
        input_count_(instruction.input_count),
        lanes_along_x_(!walk_.keeps_innermost()) {
    const ops::Reduce& op = *instruction.op.as<ops::Reduce>();
    const expr::Formula& formula = op.formula != nullptr ? *op.formula : ops::identity();
    const Access& leader = instruction.operands[walk_.leader];
    const bool divides = along().sizes[0] % widest_pack(leader.dtype) == 0 || (lanes_along_x_ && along().rank == 1);
    const bool has_packs = divides && is_packed(leader, walk_.leader, widest_pack(leader.dtype));
    const bool peels = !has_packs && can_peel(leader);
    const std::int64_t width = has_packs || peels ? widest_pack(leader.dtype) : 1;
    std::vector<Port> ports;
    for (const Access& input : instruction.inputs()) {
      const std::size_t i = ports.size();
      ports.push_back(Port::of(i, input, along().strides[i][0] != 0, peels || is_packed(input, i, width)));
    }

    const auto terms = static_cast<std::int64_t>(formula.result_lines().size());
    const auto streams = std::ranges::count(ports, "dense", &Port::step);
    const std::int64_t unroll = (width == 1 ? 8 : 4) / (streams > 1 || terms > 1 ? 2 : 1);
    shape_grid(lanes_along_x_ ? walk_.kept.count : walk_.kept.count / width,
               lanes_along_x_ ? walk_.reduced.count / width : walk_.reduced.count, width * size_of(leader.dtype),
               unroll);
    if (parts_ > 1) set_workspace_bytes(walk_.kept.count * terms * parts_ * kPartialBytes);

    const auto [term_type, value_type] = ops::working_types(instruction);
    const bool is_long = walk_.reduced.count > std::numeric_limits<std::int32_t>::max();
    define("reduce.cuh",
           fmt::format("ReduceKernel<{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}>",
                       reducer_type(op.reducer, value_type), term_type, element_type(op.dtype),
                       element_type(instruction.operands.back().dtype), is_long ? "u64" : index_type(instruction),
                       input_count_, terms, walk_.kept.rank, walk_.reduced.rank, width, lanes_along_x_, unroll, peels),
           {{name(), run_formula(formula, term_type, width, ports, {})}, {name() + "_parts", "finish_parts()"}});
  }

 private:
  /// The loops that packs lie along.
  [[nodiscard]] const Walk& along() const { return lanes_along_x_ ? walk_.reduced : walk_.kept; }

  [[nodiscard]] bool is_packed(const Access& input, std::size_t index, std::int64_t width) const {
    const Walk& across = lanes_along_x_ ? walk_.kept : walk_.reduced;
    return along().strides[index][0] == 1 && packs_align(input, outer_strides(along(), index), width) &&
           packs_align(input, across.strides[index], width);
  }

  [[nodiscard]] bool can_peel(const Access& input) const {
    // It also gives a row a lane for each element of its head and its tail.
    constexpr std::int64_t kLongRun = 320;
    return input_count_ == 1 && lanes_along_x_ && along().rank == 1 && along().strides[0][0] == 1 &&
           along().count >= kLongRun && input.alignment() == kVectorBytes;
  }

  /// `slots` threads' worth of results, each with `loads` packs of `pack_bytes` to read, `unroll` at a time.
  void shape_grid(std::int64_t slots, std::int64_t loads, std::int64_t pack_bytes, std::int64_t unroll) {
    lanes_ = power_of_two_above(ceil_div(loads, unroll), kBlockThreads);
    if (!lanes_along_x_) {
      // Along x, a block reads at least a cache line. With many results it reads more, and still makes enough blocks.
      constexpr std::int64_t kLineBytes = 128;
      const std::int64_t run =
          power_of_two_above(slots, std::max(kLineBytes / pack_bytes, slots >= 4 * kWantedBlocks ? kWarp : 1));
      lanes_ = std::min(lanes_, kBlockThreads / run);
    }
    // Merging costs as much as a few loads, so there are no more lanes than it takes to fill the GPU.
    const std::int64_t fewest = lanes_along_x_ ? kWarp : 1;
    while (lanes_ > fewest && slots * lanes_ >= 4 * kWantedBlocks * kBlockThreads) lanes_ /= 2;
    blocks_ = ceil_div(slots, kBlockThreads / lanes_);
    if (blocks_ > std::numeric_limits<std::int32_t>::max()) {
      fail("{}: there are too many results for one launch", name());
    }
    // The second launch pays only where it saves each thread many loads.
    const std::int64_t useful_parts = loads / (lanes_ * 2 * unroll);
    if (useful_parts >= 4) parts_ = std::clamp<std::int64_t>(kWantedBlocks / blocks_, 1, useful_parts);
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    Fields fields;
    for (const Argument& input : arguments.first(input_count_)) fields.add(input);
    for (const Argument& output : arguments.subspan(input_count_)) fields.add(output.data);
    fields.add(workspace, parts_, walk_.divisor, walk_.kept, walk_.reduced);
    const std::int64_t slots = kBlockThreads / lanes_;
    launch_entry(0, dim3(blocks_, parts_), lanes_along_x_ ? dim3(lanes_, slots) : dim3(slots, lanes_), fields);
    if (parts_ == 1) return;
    const std::int64_t lanes = power_of_two_above(parts_, kBlockThreads);
    launch_entry(1, dim3(ceil_div(walk_.kept.count, kBlockThreads / lanes)), dim3(lanes, kBlockThreads / lanes),
                 fields);
  }

  ops::ReduceWalk walk_;
  std::size_t input_count_;
  bool lanes_along_x_;
  std::int64_t lanes_ = 1;
  std::int64_t blocks_ = 1;
  std::int64_t parts_ = 1;
};

}  // namespace

GeneratedKernelPtr reduce_kernel(const Instruction& instruction) { return std::make_shared<ReduceKernel>(instruction); }

}  // namespace reel::cuda
