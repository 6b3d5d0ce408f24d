#include <fmt/core.h>

#include <algorithm>

#include "cuda/generated/lines.h"
#include "cuda/generated/norm.h"

namespace reel::cuda {
namespace {

/// The lines of `x`, each of which lies within one channel.
ops::Lines channel_lines(const ops::Norm& op, const ops::NormExtents& x) {
  if (x.planar) return {x.samples * x.channels, x.pixels};
  return op.spans_batch() ? ops::Lines{1, x.samples * x.pixels, x.channels}
                          : ops::Lines{x.samples, x.pixels, x.channels};
}

LineGrid data_grid(const Instruction& instruction, const ops::Lines& lines) {
  const std::int64_t width =
      pack_width(instruction.operands[0].dtype, lines.inner > 1 ? lines.inner : lines.length, instruction.operands);
  constexpr std::int64_t kLoads = 8;
  // Loads of single elements need to be more, to pay for a thread's set-up and merges.
  LineGrid grid(lines, width, lines.inner > 1 ? (width == 1 ? 4 : 1) * kLoads : kLoads * width);
  grid.split();
  return grid;
}

class ChannelNormKernel final : public GeneratedKernel {
 public:
  ChannelNormKernel(const Instruction& instruction, const ops::Norm& op, const ops::NormExtents& x,
                    const ops::Lines& lines)
      : GeneratedKernel(instruction.op.name()),
        address_(instruction),
        op_(op),
        channels_(x.channels),
        count_(op.count(x)),
        samples_(lines.count() / x.channels),
        data_grid_(data_grid(instruction, lines)),
        partials_(lines.count() * data_grid_.parts()),
        statistics_(op.spans_batch() ? op.groups : x.samples * op.groups),
        group_grid_({statistics_, partials_ / statistics_}, 1, 2),
        channel_grid_({channels_, partials_ / channels_}, 1, 2),
        pair_bytes_(2 * size_of(widened(instruction.operands[0].dtype))) {
    std::vector<Entry> entries;
    if (instruction.op.as<ops::BatchNormInference>() != nullptr) {
      pass_ = Pass::inference;
      entries = {{name(), "normalize<true>()"}};
    } else if (instruction.op.as<ops::Norm>() != nullptr) {
      pass_ = Pass::forward;
      entries = {{name() + "_parts", "measure_parts()"},
                 {name() + "_groups", "measure_groups()"},
                 {name(), "normalize<false>()"}};
    } else {
      entries = {{name() + "_parts", "correlate_parts()"},
                 {name() + "_groups", "correlate_groups()"},
                 {name(), "propagate()"}};
    }
    if (pass_ != Pass::inference) set_workspace_bytes((partials_ + statistics_) * pair_bytes_);
    define("channel_norm.cuh",
           fmt::format("ChannelNormKernel<{}, {}, {}>", norm_types(instruction), data_grid_.width(),
                       data_grid_.is_across()),
           std::move(entries));
  }

 private:
  enum class Pass : std::uint8_t { forward, backward, inference };

  [[nodiscard]] Fields fields_for(Arguments arguments, std::byte* workspace) const {
    // For each pass, which of its operands each of the kernel's tensors is.
    constexpr std::size_t kNone = 31;
    constexpr std::size_t kOperands[][11] = {{0, kNone, 3, 1, 2, kNone, kNone, 4, 5, kNone, kNone},
                                             {1, 0, 5, 2, kNone, kNone, kNone, 3, 4, 6, 7},
                                             {0, kNone, 5, 1, 2, 3, 4, kNone, kNone, kNone, kNone}};
    Fields fields;
    for (const std::size_t operand : kOperands[static_cast<std::size_t>(pass_)])
      fields.add(address_(arguments, operand));
    const std::int64_t parts = data_grid_.parts();
    fields.add(workspace, pass_ == Pass::backward ? workspace + partials_ * pair_bytes_ : nullptr,
               std::bit_cast<std::int64_t>(static_cast<double>(op_.eps)), channels_, channels_ / op_.groups, parts,
               count_);
    if (op_.spans_batch()) {
      fields.add(parts, samples_ * parts, std::int64_t{0});
    } else {
      fields.add(channels_ * parts, parts, op_.groups);
    }
    for (const LineGrid* grid : {&data_grid_, &group_grid_, &channel_grid_}) grid->add_to(fields);
    return fields;
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    const Fields fields = fields_for(arguments, workspace);
    const dim3 block(kBlockThreads);
    launch_entry(0, data_grid_.dimensions(), block, fields);
    if (pass_ == Pass::inference) return;
    const bool sums_channels = pass_ == Pass::backward && arguments.size() > 6;
    launch_entry(
        1, sums_channels ? dim3(std::max(group_grid_.blocks(), channel_grid_.blocks()), 2) : group_grid_.dimensions(),
        block, fields);
    launch_entry(2, data_grid_.dimensions(), block, fields);
  }

  OptionalOperands address_;
  ops::Norm op_;
  Pass pass_ = Pass::backward;
  std::int64_t channels_;
  std::int64_t count_;
  /// How many lines each channel has.
  std::int64_t samples_;
  LineGrid data_grid_;
  std::int64_t partials_;
  std::int64_t statistics_;
  LineGrid group_grid_;
  LineGrid channel_grid_;
  std::int64_t pair_bytes_;
};

}  // namespace

GeneratedKernelPtr channel_norm_kernel(const Instruction& instruction, const ops::Norm& op) {
  const ops::NormExtents x(instruction.operands[0]);
  const ops::Lines lines = channel_lines(op, x);
  if (!LineGrid::can_number(lines)) return nullptr;
  // Its decomposition is one formula, which moves whole packs whatever the number of channels.
  if (instruction.op.as<ops::BatchNormInference>() != nullptr && data_grid(instruction, lines).width() == 1)
    return nullptr;
  return std::make_shared<ChannelNormKernel>(instruction, op, x, lines);
}

}  // namespace reel::cuda
