#include "ops/indexing.h"

#include <fmt/core.h>
#include <reel/core/settings.h>

#include "cuda/context.h"
#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

using ops::IndexWalk;

class GatherKernel final : public GeneratedKernel {
 public:
  GatherKernel(const Instruction& instruction, const ops::Gather& op)
      : GeneratedKernel(instruction.op.name()),
        message_(op.message),
        loops_(instruction.operands[0], instruction.operands[1], instruction.operands[2], op.dim, false) {
    const Access& table = instruction.operands[0];
    const Walk& walk = loops_.walk;
    const std::int64_t widest = widest_pack(table.dtype);
    if (walk.strides[IndexWalk::kIndex][0] == 0 && walk.strides[IndexWalk::kTable][0] == 1 &&
        walk.sizes[0] % widest == 0 && packs_align(table, outer_strides(walk, IndexWalk::kTable), widest) &&
        packs_align(table, {&loops_.table_stride, 1}, widest)) {
      width_ = widest;
    }
    define("indexing.cuh",
           fmt::format("GatherKernel<{}, {}, {}, {}, {}>", element_type(table.dtype),
                       element_type(instruction.operands[1].dtype), index_type(instruction), walk.rank, width_),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[0].data, arguments[1].data, arguments[2].data, loops_.table_size, loops_.table_stride,
               Context::get().fault_slot(), message_, loops_.walk);
    launch_threads(loops_.walk.count / width_, fields);
  }

  const char* message_;
  IndexWalk loops_;
  std::int64_t width_ = 1;
};

class ScatterAddKernel final : public GeneratedKernel {
 public:
  ScatterAddKernel(const Instruction& instruction, std::size_t dim, bool serial)
      : GeneratedKernel(instruction.op.name()),
        loops_(instruction.operands[2], instruction.operands[1], instruction.operands[0], dim, serial) {
    define("indexing.cuh",
           fmt::format("ScatterAddKernel<{}, {}, {}, {}, {}>", element_type(instruction.operands[0].dtype),
                       element_type(instruction.operands[1].dtype), index_type(instruction), loops_.walk.rank, serial),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[2].data, arguments[1].data, arguments[0].data, loops_.table_size, loops_.table_stride,
               loops_.serial_count, loops_.serial_index_stride, loops_.serial_values_stride, loops_.walk);
    launch_threads(loops_.walk.count, fields);
  }

  IndexWalk loops_;
};

}  // namespace

GeneratedKernelPtr indexing_kernel(const Instruction& instruction) {
  if (const auto* op = instruction.op.as<ops::Gather>()) return std::make_shared<GatherKernel>(instruction, *op);
  if (instruction.op.as<ops::ScatterAdd>() == nullptr) return nullptr;
  const std::size_t dim = instruction.op.as<ops::ScatterAdd>()->dim;
  const bool serial = is_deterministic() || instruction.operands[1].shape[dim] == 1;
  return std::make_shared<ScatterAddKernel>(instruction, dim, serial);
}

}  // namespace reel::cuda
