#include "ops/resample.h"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/generated/sampling.h"
#include "ops/rearrange.h"

namespace reel::cuda {
namespace {

using ops::ResampleWalk;

/// The elements that one thread writes. They lie along a dimension that is not resampled, so they share their taps.
struct Lanes {
  std::int64_t count = 1;
  bool packed = false;
  /// The size of that dimension, and the threads that share it.
  std::int64_t size = 1;
  std::int64_t threads = 1;
  std::int64_t source_step = 0;
  std::int64_t result_step = 0;
};

std::optional<std::size_t> innermost_plain_dim(const ops::Resample& op, const Access& result) {
  std::optional<std::size_t> found;
  for (std::size_t dim = 0; dim < result.shape.size(); ++dim) {
    if (result.shape[dim] == 1 || std::count(op.dims.begin(), op.dims.begin() + op.count, dim) > 0) continue;
    if (!found || result.strides[dim] < result.strides[*found]) found = dim;
  }
  return found;
}

/// Narrows `loops` to one step for each thread, and adds an operand that counts the threads along the lanes.
Lanes split_off_lanes(const Instruction& instruction, ResampleWalk& loops) {
  const Access& source = instruction.operands[0];
  const Access& result = instruction.operands[1];
  loops.strides.push_back(Strides::filled(result.shape.size(), 0));
  const std::optional<std::size_t> dim = innermost_plain_dim(*instruction.op.as<ops::Resample>(), result);
  if (!dim) return {};

  Lanes lanes{.size = result.shape[*dim]};
  lanes.packed = packs_along(source, *dim) && packs_along(result, *dim);
  if (lanes.packed) {
    lanes.count = widest_pack(result.dtype);
    for (const std::size_t operand : {ResampleWalk::kSource, ResampleWalk::kResult}) {
      loops.strides[operand][*dim] = lanes.count;
    }
  } else {
    lanes.count = lanes.size >= 8 ? 8 : lanes.size > 2 ? 4 : 2;
    loops.strides.back()[*dim] = 1;
  }
  loops.shape[*dim] = lanes.threads = ceil_div(lanes.size, lanes.count);
  lanes.source_step = lanes.threads * source.strides[*dim];
  lanes.result_step = lanes.threads * result.strides[*dim];
  return lanes;
}

class ResampleKernel final : public GeneratedKernel {
 public:
  explicit ResampleKernel(const Instruction& instruction)
      : GeneratedKernel(instruction.op.name()),
        loops_(instruction),
        lanes_(split_off_lanes(instruction, loops_)),
        walk_(loops_.walk()) {
    const ops::Resample& op = *instruction.op.as<ops::Resample>();
    const DType dtype = instruction.operands[0].dtype;
    // Mirror images lie up to three times as far out as the axis is long.
    const bool long_axis = std::ranges::any_of(loops_.maps, [](const element::AxisMap& map) {
      return std::max({map.input_size, map.output_size, std::abs(map.before)}) > (1 << 29);
    });
    const char* method = op.copies() ? "copy()" : op.transposed != 0 ? "transpose()" : "blend()";
    define("resample.cuh",
           fmt::format("ResampleKernel<{}, {}, ResampledAxis<Resampling({}), {}, {}>, {}, {}, {}, {}, {}>",
                       element_type(dtype), dtype == DType::f64 ? "f64" : "f32", static_cast<int>(op.rule),
                       element_type(loops_.position_type), long_axis ? "i64" : "i32", index_type(instruction),
                       walk_.rank, op.count, lanes_.count, lanes_.packed),
           {{name(), method}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[0].data, arguments.back().data, arguments.size() > 2 ? arguments[1] : Argument{}, lanes_.size,
               lanes_.threads, lanes_.source_step, lanes_.result_step);
    for (const element::AxisMap& map : loops_.maps) add_words(fields, map);
    for (const std::int64_t step : loops_.source_steps) fields.add(step);
    launch_threads(walk_.count, fields.add(walk_));
  }

  ResampleWalk loops_;
  Lanes lanes_;
  Walk walk_;
};

}  // namespace

GeneratedKernelPtr resample_kernel(const Instruction& instruction) {
  const auto* roll = instruction.op.as<ops::Roll>();
  if (roll == nullptr) return std::make_shared<ResampleKernel>(instruction);
  // A circular border of no width, and the shift as one more argument.
  const Access& x = instruction.operands[0];
  ops::Resample circle{ops::Resampling::circular};
  circle.add(roll->dim, {.size = x.shape[roll->dim]});
  return std::make_shared<ResampleKernel>(Instruction{circle, instruction.device, {x, instruction.operands.back()}, 1});
}

}  // namespace reel::cuda
