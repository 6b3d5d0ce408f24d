#include <fmt/core.h>

#include <algorithm>

#include "cuda/generated/lines.h"
#include "cuda/generated/norm.h"

namespace reel::cuda {
namespace {

class RowNormKernel final : public GeneratedKernel {
 public:
  RowNormKernel(const Instruction& instruction, const ops::Norm& op, const ops::Lines& rows)
      : GeneratedKernel(instruction.op.name()),
        address_(instruction),
        eps_(op.eps),
        grid_(grid_to_hold(rows, instruction.operands[0].dtype, instruction.operands)) {
    define("row_norm.cuh",
           fmt::format("RowNormKernel<{}, {}, {}, {}>", norm_types(instruction), grid_.width(), grid_.held_packs(),
                       op.is_centred()),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    for (std::size_t operand = 0; operand < 6; ++operand) fields.add(address_(arguments, operand));
    fields.add(std::bit_cast<std::int64_t>(eps_));
    launch_entry(0, grid_.dimensions(), dim3(kBlockThreads), grid_.add_to(fields));
  }

  OptionalOperands address_;
  double eps_;
  LineGrid grid_;
};

class RowNormBackwardKernel final : public GeneratedKernel {
 public:
  /// With its two sums, each element of a thread takes about four registers.
  static constexpr std::int64_t kMaxHeldElements = 32;

  RowNormBackwardKernel(const Instruction& instruction, const ops::NormBackward& op, const LineGrid& grid)
      : GeneratedKernel(instruction.op.name()),
        address_(instruction),
        sums_(static_cast<std::int64_t>(op.gradients) - 1),
        grid_(grid),
        blocks_(sums_ > 0 ? std::min(grid.blocks(), kSummingBlocks) : grid.blocks()),
        partials_grid_({1, blocks_, std::max<std::int64_t>(sums_, 1) * instruction.operands[0].shape[1]}, 1, 8) {
    const Access& x = instruction.operands[0];
    set_workspace_bytes(blocks_ * sums_ * x.shape[1] * size_of(widened(x.dtype)));
    std::vector<Entry> entries{{name()}};
    if (sums_ > 0) entries.push_back({name() + "_sums", "finish_sums()"});
    define("row_norm.cuh",
           fmt::format("RowNormBackwardKernel<{}, {}, {}, {}, {}>", norm_types(instruction), grid.width(),
                       grid.held_packs(kMaxHeldElements), op.forward.is_centred(), sums_),
           std::move(entries));
  }

 private:
  /// About three for each multiprocessor of a large GPU, which is as many as its registers hold.
  static constexpr std::int64_t kSummingBlocks = 384;

  void run(Arguments arguments, std::byte* workspace) const override {
    Fields fields;
    for (std::size_t operand = 0; operand < 8; ++operand) fields.add(address_(arguments, operand));
    fields.add(workspace, grid_.blocks());
    partials_grid_.add_to(grid_.add_to(fields));
    launch_entry(0, dim3(blocks_), dim3(kBlockThreads), fields);
    if (sums_ > 0) launch_entry(1, partials_grid_.dimensions(), dim3(kBlockThreads), fields);
  }

  OptionalOperands address_;
  std::int64_t sums_;
  LineGrid grid_;
  std::int64_t blocks_;
  LineGrid partials_grid_;
};

}  // namespace

GeneratedKernelPtr row_norm_kernel(const Instruction& instruction, const ops::Norm& op) {
  const Access& x = instruction.operands[0];
  const ops::Lines rows{x.shape[0], x.shape[1]};
  // Rows of one element would leave the sums of the backward pass a single column, which is no grid across lines.
  if (rows.length == 1 || rows.are_few_and_long() || !LineGrid::can_number(rows)) return nullptr;
  const auto* backward = instruction.op.as<ops::NormBackward>();
  if (backward == nullptr) return std::make_shared<RowNormKernel>(instruction, op, rows);

  const std::int64_t width = pack_width(x.dtype, rows.length, instruction.operands);
  const LineGrid grid(rows, width, width > 1 ? 16 : 8);
  if (backward->gradients > 1 && grid.held_packs(RowNormBackwardKernel::kMaxHeldElements) == 0) return nullptr;
  return std::make_shared<RowNormBackwardKernel>(instruction, *backward, grid);
}

}  // namespace reel::cuda
