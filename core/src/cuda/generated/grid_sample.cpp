#include "ops/grid_sample.h"

#include <fmt/core.h>
#include <reel/core/settings.h>

#include <algorithm>

#include "cuda/context.h"
#include "cuda/generated/sampling.h"

namespace reel::cuda {
namespace {

using ops::SamplingWalk;

std::int64_t lanes_for(const Instruction& instruction, const SamplingWalk& loops) {
  std::int64_t lanes = widest_pack(instruction.operands[loops.samples].dtype);
  if (loops.image_gradient) {
    // An atomic adds at most 16 bytes.
    const Access& gradient = instruction.operands[*loops.image_gradient];
    lanes = packs_along(gradient, 1) ? widest_pack(gradient.dtype) : 1;
  }
  return loops.layout.channels % lanes == 0 ? lanes : 1;
}

/// Neighbouring threads should touch neighbouring memory: other channels where those are innermost, else other pixels.
int team_bits_for(const SamplingWalk& loops, std::int64_t lanes) {
  // Each thread gets several channels, to pay for finding its cell.
  const std::int64_t each = std::max<std::int64_t>(2 * lanes, 4);
  const auto most = static_cast<std::uint64_t>(std::clamp<std::int64_t>(loops.layout.channels / each, 1, 32));
  const int bits = std::countr_zero(std::bit_floor(most));
  if (loops.layout.image.channel == 1 && loops.layout.sample_channel_step <= 1) return bits;
  // Two threads' atomics fill a 32-byte sector.
  return loops.image_gradient && lanes > 1 ? std::min(bits, 1) : 0;
}

class GridSampleKernel final : public GeneratedKernel {
 public:
  GridSampleKernel(const Instruction& instruction, const SamplingWalk& loops)
      : GeneratedKernel(instruction.op.name()), loops_(loops) {
    const Access& samples = instruction.operands[loops.samples];
    const std::int64_t lanes = lanes_for(instruction, loops);
    team_bits_ = team_bits_for(loops, lanes);
    threads_ = loops.walk.count << team_bits_;
    if (loops.image_gradient) zeroed_bytes_ = span_bytes(instruction.operands[*loops.image_gradient]);

    std::string method = "sample()";
    if (loops.image_gradient && is_deterministic()) {
      method = "scatter_in_order()";
      threads_ = loops.walk.count == 0 ? 0 : samples.shape[0] * loops.layout.channels / lanes;
    } else if (loops.image_gradient || loops.grid_gradient) {
      method = fmt::format("backward<{}, {}>()", loops.image_gradient.has_value(), loops.grid_gradient.has_value());
    }
    define("grid_sample.cuh",
           fmt::format("GridSampleKernel<{}, {}, {}, {}, {}, {}, {}, {}, {}>", element_type(samples.dtype),
                       element_type(instruction.operands[loops.grid].dtype), element_type(widened(samples.dtype)),
                       index_type(instruction), loops.walk.rank, loops.axes, lanes,
                       loops.image && packs_along(instruction.operands[*loops.image], 1), packs_along(samples, 1)),
           {{name(), method}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    const auto address = [&](std::optional<std::size_t> operand) {
      return operand ? arguments[*operand].data : nullptr;
    };
    if (zeroed_bytes_ > 0) {
      check(cudaMemsetAsync(address(loops_.image_gradient), 0, zeroed_bytes_, Context::get().stream()), "cudaMemset");
    }
    Fields fields;
    fields.add(address(loops_.image), address(loops_.image_gradient), address(loops_.samples), address(loops_.grid),
               address(loops_.grid_gradient), team_bits_);
    add_words(fields, loops_.layout);
    launch_threads(threads_, fields.add(loops_.walk));
  }

  SamplingWalk loops_;
  std::int64_t team_bits_ = 0;
  std::int64_t threads_ = 0;
  std::int64_t zeroed_bytes_ = 0;
};

class BoundedGridKernel final : public GeneratedKernel {
 public:
  explicit BoundedGridKernel(const Access& grid) : GeneratedKernel("bounded_grid"), count_(numel(grid.shape)) {
    define("grid_sample.cuh",
           fmt::format("BoundedGridKernel<{}, {}>", element_type(grid.dtype), element_type(widened(grid.dtype))),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    launch_threads(count_, Fields().add(arguments[0].data, arguments[1].data, count_));
  }

  std::int64_t count_;
};

}  // namespace

GeneratedKernelPtr grid_sample_kernel(const Instruction& instruction) {
  const std::optional<SamplingWalk> loops = SamplingWalk::of(instruction);
  // Adding in order takes other threads than the grid's gradient does, so the op that gives both is decomposed.
  if (!loops || (is_deterministic() && loops->image_gradient && loops->grid_gradient)) return nullptr;
  return std::make_shared<GridSampleKernel>(instruction, *loops);
}

GeneratedKernelPtr bounded_grid_kernel(const Access& grid) { return std::make_shared<BoundedGridKernel>(grid); }

}  // namespace reel::cuda
