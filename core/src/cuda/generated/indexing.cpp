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

/// For `Gather` and `Subscript`, whose operands are the table, the indices, perhaps a fallback, and the result.
class GatherKernel final : public GeneratedKernel {
 public:
  struct Request {
    const char* message;
    std::size_t dim;
    std::size_t indices;
    bool counts_from_end;
  };

  GatherKernel(const Instruction& instruction, const Request& request, const IndexWalk& loops)
      : GeneratedKernel(instruction.op.name()), request_(request), table_(instruction.operands[0]), walk_(loops.walk) {
    const std::span steps(table_.strides.begin() + request.dim, request.indices);
    if (packs_align(table_, steps, widest_pack(table_.dtype))) {
      width_ = row_width(loops, table_, std::span(instruction.operands).subspan(1 + request.indices));
    }
    items_ = std::min<std::int64_t>(spread_items(walk_.count / width_), width_ > 1 ? 2 : 4);
    define("indexing.cuh",
           fmt::format("GatherKernel<{}, {}, {}, {}, {}, {}, {}>", element_type(table_.dtype),
                       element_type(instruction.operands[1].dtype), index_type(instruction), walk_.rank, width_, items_,
                       request.indices),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    const Arguments rest = arguments.subspan(1 + request_.indices);
    Fields fields;
    fields.add(arguments[0].data, rest.size() > 1 ? rest[0].data : nullptr, rest.back().data);
    for (std::size_t k = 0; k < request_.indices; ++k) {
      fields.add(arguments[1 + k].data, table_.shape[request_.dim + k], table_.strides[request_.dim + k]);
    }
    fields.add(request_.counts_from_end, Context::get().fault_slot(), request_.message, walk_);
    launch_threads(spread_threads(walk_.count / width_, items_), fields);
  }

  Request request_;
  Access table_;
  Walk walk_;
  std::int64_t width_ = 1;
  std::int64_t items_ = 1;
};

GeneratedKernelPtr subscript_kernel(const Instruction& instruction, std::size_t dim) {
  const std::size_t indices = instruction.input_count - 1;
  const Access& result = instruction.operands.back();
  Access table = instruction.operands[0];
  for (std::size_t k = 1; k < indices; ++k) {
    table.shape.erase(dim);
    table.strides.erase(dim);
  }
  Access index = result;
  index.strides = Strides::filled(result.shape.size(), 0);
  index.strides[dim] = 1;
  return std::make_shared<GatherKernel>(instruction,
                                        GatherKernel::Request{ops::Subscript::kOutOfRange, dim, indices, true},
                                        IndexWalk(table, index, result, dim, false));
}

class LastWriterKernel final : public GeneratedKernel {
 public:
  LastWriterKernel(const Instruction& instruction, const ops::LastWriter& op, IndexWalk loops)
      : GeneratedKernel(instruction.op.name()), message_(op.message), loops_(std::move(loops)) {
    const std::int64_t capacity = op.size <= 1024 ? 1024 : op.size <= 5120 ? 5120 : kMaxSize;
    define("indexing.cuh",
           fmt::format("LastWriterKernel<{}, {}, {}, {}>", element_type(instruction.operands[0].dtype),
                       index_type(instruction), loops_.walk.rank, capacity),
           {{name()}});
  }

  /// A line must fit in shared memory, and be neither so long nor so short that a block is the wrong size for it.
  static bool suits(const IndexWalk& loops) {
    const bool fills_blocks = loops.table_size >= kBlockThreads && loops.serial_index_stride == 1;
    return loops.table_size <= kMaxSize && loops.serial_count <= kMaxSize && (fills_blocks || loops.walk.count <= 1024);
  }

 private:
  static constexpr std::int64_t kMaxSize = 12 << 10;

  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[1].data, arguments[0].data, loops_.table_size, loops_.table_stride, loops_.serial_count,
               loops_.serial_index_stride, Context::get().fault_slot(), message_, loops_.walk);
    launch_threads(loops_.walk.count * kBlockThreads, fields);
  }

  const char* message_;
  IndexWalk loops_;
};

class ScatterKernel final : public GeneratedKernel {
 public:
  ScatterKernel(const Instruction& instruction, const ops::Scatter& op, bool serial)
      : GeneratedKernel(instruction.op.name()),
        message_(op.message),
        loops_(instruction.operands[2], instruction.operands[1], instruction.operands[0], op.dim, serial),
        width_(row_width(loops_, instruction.operands[2], instruction.inputs().first(1))),
        items_(serial || width_ > 1 ? 1 : spread_items(loops_.walk.count)) {
    const auto type_of = [&](std::size_t operand) { return element_type(instruction.operands[operand].dtype); };
    define(
        "indexing.cuh",
        fmt::format("ScatterKernel<{}, {}, {}, {}, {}, {}, {}, {}, {}>", type_of(2), type_of(0), type_of(1),
                    index_type(instruction), loops_.walk.rank, static_cast<int>(op.combiner), serial, width_, items_),
        {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[2].data, arguments[1].data, arguments[0].data, loops_.table_size, loops_.table_stride,
               loops_.serial_count, loops_.serial_index_stride, loops_.serial_values_stride,
               Context::get().fault_slot(), message_, loops_.walk);
    launch_threads(spread_threads(loops_.walk.count / width_, items_), fields);
  }

  const char* message_;
  IndexWalk loops_;
  std::int64_t width_;
  std::int64_t items_;
};

}  // namespace

GeneratedKernelPtr indexing_kernel(const Instruction& instruction) {
  const std::vector<Access>& operands = instruction.operands;
  if (const auto* op = instruction.op.as<ops::Gather>()) {
    const auto dim = static_cast<std::size_t>(op->dim);
    return std::make_shared<GatherKernel>(instruction, GatherKernel::Request{op->message, dim, 1, false},
                                          IndexWalk(operands[0], operands[1], operands.back(), dim, false));
  }
  if (const auto* op = instruction.op.as<ops::Subscript>()) return subscript_kernel(instruction, op->dim);
  if (const auto* op = instruction.op.as<ops::LastWriter>()) {
    const IndexWalk loops(operands[1], operands[0], operands[0], op->dim, true);
    return LastWriterKernel::suits(loops) ? std::make_shared<LastWriterKernel>(instruction, *op, loops) : nullptr;
  }
  const auto* op = instruction.op.as<ops::Scatter>();
  if (op == nullptr) return nullptr;
  const bool rounds = is_floating(instruction.operands[2].dtype) &&
                      (op->combiner == element::Combiner::add || op->combiner == element::Combiner::multiply);
  const bool serial = (rounds && is_deterministic()) || instruction.operands[1].shape[op->dim] == 1;
  return std::make_shared<ScatterKernel>(instruction, *op, serial);
}

}  // namespace reel::cuda
