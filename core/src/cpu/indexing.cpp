#include "ops/indexing.h"

#include <mutex>

#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/tiles.h"

namespace reel::cpu {
namespace {

using ops::IndexWalk;

std::int64_t index_at(const void* index, DType dtype, std::int64_t offset) {
  return dtype == DType::i64 ? static_cast<const std::int64_t*>(index)[offset]
                             : static_cast<const std::int32_t*>(index)[offset];
}

/// Where a run of the innermost loop starts in each operand.
struct Run {
  std::int64_t table, index, values;
  std::int64_t length;
};

template <class Body>
void for_each_run(const IndexWalk& loops, const Body& body) {
  const Walk& walk = loops.walk;
  parallel_for(walk.count, walk.count * loops.serial_count, [&](std::int64_t position, std::int64_t end) {
    while (position < end) {
      const std::int64_t length = std::min(end - position, walk.sizes[0] - position % walk.sizes[0]);
      body(Run{walk.offset(IndexWalk::kTable, position), walk.offset(IndexWalk::kIndex, position),
               walk.offset(IndexWalk::kValues, position), length});
      position += length;
    }
  });
}

template <class T>
void gather(const IndexWalk& loops, DType index_type, const char* message, Arguments arguments) {
  const auto* table = static_cast<const T*>(arguments[0].data);
  auto* values = static_cast<T*>(arguments[2].data);
  const std::int64_t table_step = loops.walk.strides[IndexWalk::kTable][0];
  const std::int64_t index_step = loops.walk.strides[IndexWalk::kIndex][0];
  const std::int64_t values_step = loops.walk.strides[IndexWalk::kValues][0];
  std::mutex mutex;
  std::optional<std::int64_t> bad_index;

  for_each_run(loops, [&](const Run& run) {
    // One index for the whole run is what `index_select` makes of a row.
    const std::int64_t span = index_step == 0 && table_step == 1 && values_step == 1 ? run.length : 1;
    for (std::int64_t i = 0; i < run.length; i += span) {
      const std::int64_t index = index_at(arguments[1].data, index_type, run.index + i * index_step);
      T* out = values + run.values + i * values_step;
      if (index >= 0 && index < loops.table_size) {
        std::copy_n(table + run.table + i * table_step + index * loops.table_stride, span, out);
      } else {
        std::fill_n(out, span, element::missing_element<T>());
        const std::scoped_lock lock(mutex);
        bad_index = bad_index.value_or(index);
      }
    }
  });
  if (bad_index) note_fault({std::bit_cast<element::u64>(message), *bad_index, loops.table_size});
}

// Threads share out the other dimensions, so no two add to one element, and the order of each sum is fixed.
template <class T>
void scatter_add(const IndexWalk& loops, DType index_type, Arguments arguments) {
  const auto* values = static_cast<const T*>(arguments[0].data);
  auto* table = static_cast<T*>(arguments[2].data);
  const auto& strides = loops.walk.strides;
  for_each_run(loops, [&](const Run& run) {
    for (std::int64_t step = 0; step < loops.serial_count; ++step) {
      for (std::int64_t i = 0; i < run.length; ++i) {
        const std::int64_t index =
            index_at(arguments[1].data, index_type,
                     run.index + step * loops.serial_index_stride + i * strides[IndexWalk::kIndex][0]);
        if (index < 0 || index >= loops.table_size) continue;
        table[run.table + i * strides[IndexWalk::kTable][0] + index * loops.table_stride] +=
            values[run.values + step * loops.serial_values_stride + i * strides[IndexWalk::kValues][0]];
      }
    }
  });
}

KernelPtr gather_kernel(const Instruction& instruction) {
  const ops::Gather op = *instruction.op.as<ops::Gather>();
  const auto& operands = instruction.operands;
  const IndexWalk loops(operands[0], operands[1], operands[2], op.dim, false);
  const auto function = with_element_type(operands[0].dtype, []<class T>(T) { return &gather<T>; });
  return make_kernel("gather", 0, [=, index_type = operands[1].dtype](Arguments arguments, std::byte* /*workspace*/) {
    function(loops, index_type, op.message, arguments);
  });
}

KernelPtr scatter_add_kernel(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  const IndexWalk loops(operands[2], operands[1], operands[0], instruction.op.as<ops::ScatterAdd>()->dim, true);
  const auto function = operands[0].dtype == DType::f64 ? &scatter_add<double> : &scatter_add<float>;
  return make_kernel("scatter_add", 0,
                     [=, index_type = operands[1].dtype](Arguments arguments, std::byte* /*workspace*/) {
                       function(loops, index_type, arguments);
                     });
}

}  // namespace

KernelPtr indexing_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::Gather>() != nullptr) return gather_kernel(instruction);
  return instruction.op.as<ops::ScatterAdd>() != nullptr ? scatter_add_kernel(instruction) : nullptr;
}

}  // namespace reel::cpu
