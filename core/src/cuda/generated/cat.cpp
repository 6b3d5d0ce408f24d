#include <fmt/core.h>

#include <algorithm>

#include "cuda/generated/kernel.h"
#include "ops/rearrange.h"

namespace reel::cuda {
namespace {

struct Part {
  std::size_t operand;
  std::int64_t target_offset;
  /// Over the part and its place in the whole.
  Walk walk;
};

class CatKernel final : public GeneratedKernel {
 public:
  CatKernel(const Instruction& instruction, std::vector<Part> parts)
      : GeneratedKernel(instruction.op.name()), parts_(std::move(parts)) {
    const std::int64_t element = size_of(instruction.operands.back().dtype);
    std::int64_t steps = instruction.operands.back().alignment();
    for (const auto& [operand, target_offset, walk] : parts_) {
      const bool has_runs = walk.strides[0][0] == 1 && walk.strides[1][0] == 1;
      const std::int64_t elements = has_runs ? walk.sizes[0] | walk.strides[0][1] | walk.strides[1][1] : 1;
      steps |= instruction.operands[operand].alignment() | target_offset | elements * element;
    }
    const std::int64_t unit = steps & -steps;
    items_ = std::clamp<std::int64_t>(2 * kVectorBytes / unit, 1, 16);
    for (Part& part : parts_) {
      Walk& walk = part.walk;
      walk.rank = 2;
      for (std::int64_t* count : {&walk.count, walk.sizes.data(), &walk.strides[0][1], &walk.strides[1][1]}) {
        *count /= unit / element;
      }
    }
    // A large table slows the launch.
    max_parts_ = parts_.size() <= 4 ? 4 : 40;
    define("cat.cuh", fmt::format("CatKernel<{}, {}, {}, {}>", index_type(instruction), unit, items_, max_parts_),
           {{name()}});
  }

 private:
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
  std::vector<Part> parts;
  std::int64_t start = 0;
  for (std::size_t i = 0; i < instruction.input_count; ++i) {
    const Access& part = instruction.operands[i];
    const Walk walk = Walk::over(part.shape, std::array{part.strides, whole.strides}, 1);
    const bool lies_across = walk.rank == 2 && walk.strides[0][0] > std::max<std::int64_t>(walk.strides[0][1], 1);
    if (part.dtype != whole.dtype || walk.rank > 2 || lies_across) return nullptr;
    if (walk.count > 0) parts.push_back({i, start * whole.strides[op->dim] * size_of(whole.dtype), walk});
    start += part.shape[op->dim];
  }
  return std::make_shared<CatKernel>(instruction, std::move(parts));
}

}  // namespace reel::cuda
