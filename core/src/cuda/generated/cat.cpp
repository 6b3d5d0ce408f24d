#include <fmt/core.h>

#include <algorithm>

#include "cuda/generated/kernel.h"
#include "ops/rearrange.h"

namespace reel::cuda {
namespace {

class CatKernel final : public GeneratedKernel {
 public:
  CatKernel(const Instruction& instruction, std::size_t dim) : GeneratedKernel(instruction.op.name()) {
    const Access& whole = instruction.operands.back();
    const std::int64_t slice_bytes = whole.strides[dim] * size_of(whole.dtype);
    std::int64_t steps = whole.alignment();
    for (const Access& part : instruction.inputs()) steps |= part.alignment() | part.shape[dim] * slice_bytes;
    const std::int64_t unit = steps & -steps;
    items_ = std::clamp<std::int64_t>(2 * kVectorBytes / unit, 1, 8);

    const std::int64_t row = whole.shape[dim] * slice_bytes / unit;
    const std::int64_t rows = span_bytes(whole) / unit / row;
    std::int64_t start = 0;
    for (std::size_t i = 0; i < instruction.input_count; ++i) {
      const std::int64_t run = instruction.operands[i].shape[dim] * slice_bytes / unit;
      if (run > 0)
        parts_.push_back(
            {i, start * unit, {.rank = 2, .count = rows * run, .sizes = {run, rows}, .strides = {{1, row}}}});
      start += run;
    }
    // A large table slows the launch.
    max_parts_ = parts_.size() <= 4 ? 4 : 48;
    define("cat.cuh", fmt::format("CatKernel<{}, {}, {}, {}>", index_type(instruction), unit, items_, max_parts_),
           {{name()}});
  }

 private:
  struct Part {
    std::size_t operand;
    std::int64_t target_offset;
    Walk walk;
  };

  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    for (std::size_t first = 0; first < parts_.size(); first += max_parts_) {
      const std::span<const Part> parts = std::span(parts_).subspan(first, std::min(max_parts_, parts_.size() - first));
      Fields fields;
      fields.add(std::ssize(parts));
      std::int64_t threads = 0;
      for (const auto& [operand, target_offset, walk] : parts) {
        fields.add(threads / kBlockThreads, arguments[operand].data,
                   static_cast<std::byte*>(arguments.back().data) + target_offset, walk);
        threads += spread_threads(walk.count, items_);
      }
      launch_threads(threads, fields);
    }
  }

  std::vector<Part> parts_;
  std::size_t max_parts_ = 0;
  std::int64_t items_ = 1;
};

}  // namespace

GeneratedKernelPtr cat_kernel(const Instruction& instruction) {
  const auto* op = instruction.op.as<ops::Cat>();
  if (op == nullptr) return nullptr;
  const Access& whole = instruction.operands.back();
  const auto lies_like_whole = [&](const Access& part) {
    return part.dtype == whole.dtype && has_strides(part, dense_strides(part.shape, DimOrder::of(whole)));
  };
  if (whole.shape[op->dim] == 1 || !std::ranges::all_of(instruction.inputs(), lies_like_whole)) return nullptr;
  return std::make_shared<CatKernel>(instruction, op->dim);
}

}  // namespace reel::cuda
