#include "ops/scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/context.h"
#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

using ops::Scan;

/// The type that a scan computes in.
DType value_type(const Instruction& instruction) {
  const DType dtype = widened(instruction.operands.back().dtype);
  return size_of(dtype) == 1 ? DType::i64 : dtype;
}

/// The template arguments that both kernels start with.
std::string scan_types(const Instruction& instruction, const Scan& op) {
  constexpr std::array kStates{"RunningSum", "RunningProduct", "Recurrence"};
  return fmt::format("{}<{}>, {}, {}, {}", kStates[static_cast<std::size_t>(op.kind)],
                     element_type(value_type(instruction)), element_type(instruction.operands[0].dtype),
                     element_type(instruction.operands.back().dtype), index_type(instruction));
}

Fields operand_fields(Arguments arguments) {
  Fields fields;
  return fields.add(arguments[0].data, arguments[arguments.size() - 2].data, arguments.back().data);
}

class RowScanKernel final : public GeneratedKernel {
 public:
  RowScanKernel(const Instruction& instruction, const Scan& op, const ops::ScanExtents& extents)
      : GeneratedKernel(op.name()),
        count_(extents.outer * extents.length),
        length_(extents.length),
        tiles_(ceil_div(count_, kTileElements)) {
    // The wider type sets the width, so that a warp's stores are as contiguous as its loads.
    std::int64_t width = std::max<std::int64_t>(
        std::min(widest_pack(instruction.operands[0].dtype), widest_pack(instruction.operands.back().dtype)), 4);
    if (!std::ranges::all_of(instruction.operands, [&](const Access& each) { return packs_align(each, {}, width); })) {
      width = 1;
    }
    if (op.reverse) first_column_ = (length_ - (round_up(count_, width) - count_) % length_) % length_;
    if (tiles_ > 1 && (kTileElements % length_ != 0 || first_column_ != 0)) {
      mailbox_bytes_ = 2 * size_of(value_type(instruction)) * static_cast<std::int64_t>(instruction.input_count);
      set_workspace_bytes((tiles_ + ceil_div(tiles_, kBlockThreads)) * mailbox_bytes_);
    }
    define("scan.cuh", fmt::format("RowScanKernel<{}, {}, {}>", scan_types(instruction, op), width, op.reverse),
           {{name()}});
  }

 private:
  static constexpr std::int64_t kTileElements = 16 * kBlockThreads;

  void run(Arguments arguments, std::byte* workspace) const override {
    std::byte* mailboxes = mailbox_bytes_ > 0 ? workspace : nullptr;
    if (mailboxes != nullptr)
      check(cudaMemsetAsync(mailboxes, 0, workspace_bytes(), Context::get().stream()), "cudaMemset");
    launch_threads(tiles_ * kBlockThreads, operand_fields(arguments).add(mailboxes, mailboxes + tiles_ * mailbox_bytes_,
                                                                         count_, length_, first_column_));
  }

  std::int64_t count_;
  std::int64_t length_;
  std::int64_t tiles_;
  std::int64_t first_column_ = 0;
  std::int64_t mailbox_bytes_ = 0;
};

class ColumnScanKernel final : public GeneratedKernel {
 public:
  ColumnScanKernel(const Instruction& instruction, const Scan& op, const ops::ScanExtents& extents)
      : GeneratedKernel(op.name()), extents_(extents), lines_(extents.outer * extents.inner) {
    // Narrower blocks are more blocks, but read shorter runs of memory.
    constexpr std::int64_t kEnoughBlocks = 512, kLeastWidth = 16, kStretch = 16;
    while (width_ > kLeastWidth && lines_ / width_ < kEnoughBlocks &&
           kBlockThreads / width_ * kStretch < extents.length) {
      width_ /= 2;
    }
    define("scan.cuh", fmt::format("ColumnScanKernel<{}, {}>", scan_types(instruction, op), op.reverse), {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    launch_entry(0, dim3(ceil_div(lines_, width_)), dim3(width_, kBlockThreads / width_),
                 operand_fields(arguments).add(lines_, extents_.length, extents_.inner));
  }

  ops::ScanExtents extents_;
  std::int64_t lines_;
  std::int64_t width_ = kBlockThreads;
};

}  // namespace

GeneratedKernelPtr scan_kernel(const Instruction& instruction) {
  const auto* op = instruction.op.as<Scan>();
  if (op == nullptr) return nullptr;
  const ops::ScanExtents extents(instruction.operands[0], op->dim);
  if (extents.inner == 1) return std::make_shared<RowScanKernel>(instruction, *op, extents);
  return std::make_shared<ColumnScanKernel>(instruction, *op, extents);
}

}  // namespace reel::cuda
