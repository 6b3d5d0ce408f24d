#include "ops/indexing.h"

#include <mutex>
#include <optional>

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

/// Keeps an index that is out of range, from any thread, and reports it at the end.
class BadIndex {
 public:
  void note(std::int64_t index) {
    const std::scoped_lock lock(mutex_);
    index_ = index_.value_or(index);
  }
  void report(const char* message, std::int64_t limit) const {
    if (index_) note_fault({std::bit_cast<element::u64>(message), *index_, limit});
  }

 private:
  std::mutex mutex_;
  std::optional<std::int64_t> index_;
};

template <class T>
void gather(const IndexWalk& loops, DType index_type, const char* message, Arguments arguments) {
  const auto* table = static_cast<const T*>(arguments[0].data);
  const auto* fallback = arguments.size() > 3 ? static_cast<const T*>(arguments[2].data) : nullptr;
  auto* values = static_cast<T*>(arguments.back().data);
  const std::int64_t table_step = loops.walk.strides[IndexWalk::kTable][0];
  const std::int64_t index_step = loops.walk.strides[IndexWalk::kIndex][0];
  const std::int64_t values_step = loops.walk.strides[IndexWalk::kValues][0];
  BadIndex bad_index;

  // `span` elements share each index. It is a constant 1 where it can be, so that no element costs a call.
  const auto gather_run = [=, indices = arguments[1].data, &loops, &bad_index](const Run run, auto span) {
    for (std::int64_t i = 0; i < run.length; i += span) {
      const std::int64_t index = index_at(indices, index_type, run.index + i * index_step);
      T* out = values + run.values + i * values_step;
      if (index >= 0 && index < loops.table_size) {
        std::copy_n(table + run.table + i * table_step + index * loops.table_stride, +span, out);
      } else if (fallback != nullptr) {
        std::copy_n(fallback + (out - values), +span, out);
      } else {
        std::fill_n(out, +span, element::missing_element<T>());
        bad_index.note(index);
      }
    }
  };
  for_each_run(loops, [&](const Run& run) {
    // One index for the whole run is what `index_select` makes of a row.
    if (index_step == 0 && table_step == 1 && values_step == 1) {
      gather_run(run, run.length);
    } else {
      gather_run(run, std::integral_constant<std::int64_t, 1>{});
    }
  });
  bad_index.report(message, loops.table_size);
}

// Threads share out the other dimensions, so no two write one element, and the order of each sum is fixed.
template <element::Combiner kCombiner, class T, class Value>
void scatter(const IndexWalk& loops, DType index_type, const char* message, Arguments arguments) {
  const auto* values = static_cast<const Value*>(arguments[0].data);
  auto* table = static_cast<T*>(arguments[2].data);
  const auto& strides = loops.walk.strides;
  // Both loops as the count and the steps of a run.
  const Run serial{0, loops.serial_index_stride, loops.serial_values_stride, loops.serial_count};
  BadIndex bad_index;
  for_each_run(loops, [&](const Run& run) {
    const Run across{strides[IndexWalk::kTable][0], strides[IndexWalk::kIndex][0], strides[IndexWalk::kValues][0],
                     run.length};
    const bool is_serial_inner =
        run.length == 1 || (serial.length > 1 && serial.index + serial.values < across.index + across.values);
    const Run inner = is_serial_inner ? serial : across;
    const Run outer = is_serial_inner ? across : serial;
    const void* indices = arguments[1].data;
    const std::int64_t size = loops.table_size;
    const std::int64_t stride = loops.table_stride;
    for (std::int64_t step = 0; step < outer.length; ++step) {
      const Run at{run.table + step * outer.table, run.index + step * outer.index, run.values + step * outer.values, 0};
      for (std::int64_t i = 0; i < inner.length; ++i) {
        const std::int64_t index = index_at(indices, index_type, at.index + i * inner.index);
        if (index < 0 || index >= size) {
          if (message != nullptr) bad_index.note(index);
          continue;
        }
        T& place = table[at.table + i * inner.table + index * stride];
        place = element::combine<kCombiner>(place, element::convert<T>(values[at.values + i * inner.values]));
      }
    }
  });
  bad_index.report(message, loops.table_size);
}

template <class Value>
auto scatter_function(element::Combiner combiner) {
  using enum element::Combiner;
  using T =
      std::conditional_t<(sizeof(Value) >= 4), Value, std::conditional_t<element::kIsFloating<Value>, float, int>>;
  if (combiner == assign) return &scatter<assign, Value, Value>;
  if (combiner == add) return &scatter<add, T, Value>;
  if (combiner == multiply) return &scatter<multiply, T, Value>;
  return combiner == maximum ? &scatter<maximum, T, Value> : &scatter<minimum, T, Value>;
}

KernelPtr gather_kernel(const Instruction& instruction) {
  const ops::Gather op = *instruction.op.as<ops::Gather>();
  const auto& operands = instruction.operands;
  const IndexWalk loops(operands[0], operands[1], operands.back(), op.dim, false);
  const auto function = with_element_type(operands[0].dtype, []<class T>(T) { return &gather<T>; });
  return make_kernel("gather", 0, [=, index_type = operands[1].dtype](Arguments arguments, std::byte* /*workspace*/) {
    function(loops, index_type, op.message, arguments);
  });
}

KernelPtr scatter_kernel(const Instruction& instruction) {
  const ops::Scatter op = *instruction.op.as<ops::Scatter>();
  const auto& operands = instruction.operands;
  const IndexWalk loops(operands[2], operands[1], operands[0], op.dim, true);
  const auto function =
      with_element_type(operands[0].dtype, [&]<class T>(T) { return scatter_function<T>(op.combiner); });
  return make_kernel("scatter", 0, [=, index_type = operands[1].dtype](Arguments arguments, std::byte* /*workspace*/) {
    function(loops, index_type, op.message, arguments);
  });
}

}  // namespace

KernelPtr indexing_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::Gather>() != nullptr) return gather_kernel(instruction);
  return instruction.op.as<ops::Scatter>() != nullptr ? scatter_kernel(instruction) : nullptr;
}

}  // namespace reel::cpu
