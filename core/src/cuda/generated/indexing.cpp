#include "ops/indexing.h"

#include <fmt/core.h>
#include <reel/core/settings.h>

#include <algorithm>

#include "cuda/context.h"
#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

using ops::IndexWalk;

/// How many elements a thread moves. More than one needs rows that share an index, and that packs tile.
std::int64_t row_width(const IndexWalk& loops, const Access& table, std::span<const Access> values) {
  const Walk& walk = loops.walk;
  const std::int64_t width = widest_pack(table.dtype);
  const auto values_align = [&](const Access& each) {
    return packs_align(each, outer_strides(walk, IndexWalk::kValues), width) &&
           packs_align(each, {&loops.serial_values_stride, 1}, width);
  };
  const bool fits = walk.strides[IndexWalk::kIndex][0] == 0 && walk.strides[IndexWalk::kTable][0] == 1 &&
                    walk.strides[IndexWalk::kValues][0] == 1 && walk.sizes[0] % width == 0 &&
                    packs_align(table, outer_strides(walk, IndexWalk::kTable), width) &&
                    packs_align(table, {&loops.table_stride, 1}, width) && std::ranges::all_of(values, values_align);
  return fits ? width : 1;
}

class GatherKernel final : public GeneratedKernel {
 public:
  GatherKernel(const Instruction& instruction, const ops::Gather& op)
      : GeneratedKernel(instruction.op.name()),
        message_(op.message),
        loops_(instruction.operands[0], instruction.operands[1], instruction.operands.back(), op.dim, false),
        width_(row_width(loops_, instruction.operands[0], std::span(instruction.operands).subspan(2))) {
    define("indexing.cuh",
           fmt::format("GatherKernel<{}, {}, {}, {}, {}>", element_type(instruction.operands[0].dtype),
                       element_type(instruction.operands[1].dtype), index_type(instruction), loops_.walk.rank, width_),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[0].data, arguments[1].data, arguments.size() > 3 ? arguments[2].data : nullptr,
               arguments.back().data, loops_.table_size, loops_.table_stride, Context::get().fault_slot(), message_,
               loops_.walk);
    launch_threads(loops_.walk.count / width_, fields);
  }

  const char* message_;
  IndexWalk loops_;
  std::int64_t width_;
};

class ScatterKernel final : public GeneratedKernel {
 public:
  ScatterKernel(const Instruction& instruction, const ops::Scatter& op, bool serial)
      : GeneratedKernel(instruction.op.name()),
        message_(op.message),
        loops_(instruction.operands[2], instruction.operands[1], instruction.operands[0], op.dim, serial),
        width_(row_width(loops_, instruction.operands[2], instruction.inputs().first(1))) {
    const auto type_of = [&](std::size_t operand) { return element_type(instruction.operands[operand].dtype); };
    define("indexing.cuh",
           fmt::format("ScatterKernel<{}, {}, {}, {}, {}, {}, {}, {}>", type_of(2), type_of(0), type_of(1),
                       index_type(instruction), loops_.walk.rank, static_cast<int>(op.combiner), serial, width_),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[2].data, arguments[1].data, arguments[0].data, loops_.table_size, loops_.table_stride,
               loops_.serial_count, loops_.serial_index_stride, loops_.serial_values_stride,
               Context::get().fault_slot(), message_, loops_.walk);
    launch_threads(loops_.walk.count / width_, fields);
  }

  const char* message_;
  IndexWalk loops_;
  std::int64_t width_;
};

}  // namespace

GeneratedKernelPtr indexing_kernel(const Instruction& instruction) {
  if (const auto* op = instruction.op.as<ops::Gather>()) return std::make_shared<GatherKernel>(instruction, *op);
  const auto* op = instruction.op.as<ops::Scatter>();
  if (op == nullptr) return nullptr;
  const bool rounds = is_floating(instruction.operands[2].dtype) &&
                      (op->combiner == element::Combiner::add || op->combiner == element::Combiner::multiply);
  const bool serial = (rounds && is_deterministic()) || instruction.operands[1].shape[op->dim] == 1;
  return std::make_shared<ScatterKernel>(instruction, *op, serial);
}

}  // namespace reel::cuda
