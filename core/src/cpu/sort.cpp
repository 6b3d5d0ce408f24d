#include "ops/sort.h"

#include <reel/internal/layout.h>

#include <algorithm>

#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/tiles.h"
#include "kernels/ordering.h"

namespace reel::cpu {
namespace {

/// The position breaks ties, so any way of sorting these is stable.
struct Entry {
  std::uint64_t key;
  std::int64_t position;

  bool operator<(const Entry& other) const { return key != other.key ? key < other.key : position < other.position; }
};

template <class T>
void sort_row(const ops::Sort& op, std::int64_t row, std::span<Entry> entries, Arguments arguments) {
  const std::int64_t length = std::ssize(entries);
  const T* x = static_cast<const T*>(arguments[0].data) + row * length;
  for (std::int64_t i = 0; i < length; ++i) entries[i] = {element::sort_key(x[i], op.descending), i};
  std::nth_element(entries.begin(), entries.begin() + op.count, entries.end());
  std::sort(entries.begin(), entries.begin() + op.count);
  for (std::int64_t i = 0; i < op.count; ++i) {
    static_cast<T*>(arguments[1].data)[row * op.count + i] = x[entries[i].position];
    static_cast<std::int64_t*>(arguments[2].data)[row * op.count + i] = entries[i].position;
  }
}

KernelPtr rows_kernel(const Access& x, const ops::Sort& op) {
  const std::int64_t length = x.shape.back();
  const std::int64_t rows = numel(x.shape) / length;
  const auto function = with_element_type(x.dtype, []<class T>(T) { return &sort_row<T>; });
  const std::int64_t parts = std::min<std::int64_t>(rows, omp_get_max_threads());
  const std::int64_t bytes = parts * length * std::int64_t{sizeof(Entry)};
  return make_kernel(op.name(), bytes, [=](Arguments arguments, std::byte* workspace) {
    parallel_for(parts, 16 * rows * length, [&](std::int64_t first, std::int64_t end) {
      const std::span entries(reinterpret_cast<Entry*>(workspace) + first * length, length);
      for (std::int64_t row = rows * first / parts; row < rows * end / parts; ++row)
        function(op, row, entries, arguments);
    });
  });
}

struct Search {
  std::int64_t length;
  std::int64_t values_per_row;
  bool right;

  template <class T>
  void run(Arguments arguments, std::int64_t begin, std::int64_t end) const {
    for (std::int64_t i = begin; i < end; ++i) {
      const T* row = static_cast<const T*>(arguments[0].data) + i / values_per_row * length;
      static_cast<std::int64_t*>(arguments[2].data)[i] =
          element::count_before(row, length, static_cast<const T*>(arguments[1].data)[i], right);
    }
  }
};

KernelPtr search_kernel(const Access& sorted, const Access& values, bool right) {
  const std::int64_t count = numel(values.shape);
  const Search search{sorted.shape.back(), sorted.shape.size() == 1 ? count : values.shape.back(), right};
  const auto method = with_element_type(sorted.dtype, []<class T>(T) { return &Search::run<T>; });
  return make_kernel("searchsorted", 0, [=](Arguments arguments, std::byte* /*workspace*/) {
    parallel_for(count, 16 * count,
                 [&](std::int64_t begin, std::int64_t end) { (search.*method)(arguments, begin, end); });
  });
}

}  // namespace

KernelPtr sort_kernel(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  if (const auto* op = instruction.op.as<ops::Sort>()) return rows_kernel(operands[0], *op);
  if (const auto* op = instruction.op.as<ops::SearchSorted>())
    return search_kernel(operands[0], operands[1], op->right);
  return nullptr;
}

}  // namespace reel::cpu
