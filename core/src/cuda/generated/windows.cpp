#include "cuda/generated/windows.h"

#include <reel/internal/fail.h>

#include <algorithm>
#include <limits>

#include "ops/window_layout.h"

namespace reel::cuda {
namespace {

using Mode = ops::Pooling::Mode;

/// Adds a struct whose members are all eight bytes wide.
template <class Struct>
void add_struct(Fields& fields, const Struct& value) {
  for (const std::int64_t word : std::bit_cast<std::array<std::int64_t, sizeof(Struct) / 8>>(value)) fields.add(word);
}

/// Whether i32 holds all offsets and coordinates, with room for the sums that the kernels form of them.
bool is_narrow(const Instruction& instruction, const ops::WindowLayout& layout) {
  constexpr std::int64_t kLimit = 1 << 30;
  const auto& windows = layout.windows;
  for (int i = 0; i < 3; ++i) {
    const element::WindowAxis& axis = windows.axes[i];
    const std::int64_t size = windows.input.size(i);
    const std::int64_t extent = windows.adaptive != 0
                                    ? size * windows.output.size(i)
                                    : size + 2 * axis.padding + axis.reach + axis.stride.value + axis.dilation.value;
    if (extent >= kLimit) return false;
  }
  return std::ranges::all_of(instruction.operands, [](const Access& operand) {
    return std::max(numel(operand.shape), span_bytes(operand) / size_of(operand.dtype)) < kLimit;
  });
}

/// How the threads of a block share windows, as powers of two.
struct Split {
  std::int64_t run_bits = 0;
  std::int64_t part_bits = 0;
};

Split split_for(const ops::PoolLayout& layout, DType dtype) {
  constexpr std::int64_t kEnoughThreads = 1 << 17;
  constexpr std::int64_t kLeastTaps = 8;
  constexpr std::int64_t kSectorBytes = 32;
  const std::int64_t packs = power_of_two_from(layout.windows.input.packs.value);
  const std::int64_t least_run = std::min(packs, kSectorBytes / (layout.width * size_of(dtype)));
  // With one pack to a pixel, neighbouring threads read neighbouring memory only if they share a window.
  const std::int64_t coalescing_parts = packs == 1 && layout.rank == 1 && !layout.pooling.overlaps() ? 32 : 1;

  std::int64_t parts = 1;
  while ((layout.output_items() * parts < kEnoughThreads || parts < coalescing_parts) &&
         2 * parts * kLeastTaps <= layout.taps() && 2 * parts * least_run <= kBlockThreads) {
    parts *= 2;
  }
  return {std::countr_zero<std::uint64_t>(std::min(packs, kBlockThreads / parts)),
          std::countr_zero<std::uint64_t>(parts)};
}

class PoolKernel final : public GeneratedKernel {
 public:
  PoolKernel(const Instruction& instruction, const ops::PoolLayout& layout, bool repairs)
      : GeneratedKernel(instruction.op.name()), layout_(layout) {
    const DType dtype = instruction.operands[0].dtype;
    const ops::Pooling& pooling = layout.pooling;
    const bool reduces = pooling.mode == Mode::max || (!layout.backward && pooling.mode != Mode::sample);
    if (reduces && !repairs) split_ = split_for(layout, dtype);
    const bool narrow = is_narrow(instruction, layout);

    std::string_view place = layout.has_byte_indices ? "u8" : "i64";
    if (repairs) {
      add_step("repair()", output_threads());
    } else if (!layout.backward) {
      constexpr std::array kCalls{"maximum<true, false>()", "maximum<true, true>()", "average()", "average()",
                                  "sample()"};
      add_step(kCalls[static_cast<std::size_t>(pooling.mode)], output_threads());
    } else if (layout.fills_cells_from_indices) {
      add_step("fill_cell<true>()", layout.output_items());
    } else if (pooling.mode != Mode::max) {
      add_step(pooling.averages() ? "collect_shares()" : "collect_chosen()", layout.input_items());
    } else if (!pooling.overlaps() && split_.part_bits == 0) {
      place = narrow ? "i32" : "i64";
      add_step("fill_cell<false>()", output_threads());
    } else {
      // The places are written and read back, so they are as small as they can be.
      const bool small = layout.windows.input.pixels() <= 1 << 16;
      place = small ? "unsigned short" : "i64";
      set_workspace_bytes(layout.output_items() * layout.width * (small ? 2 : 8));
      add_step("maximum<false, true>()", output_threads());
      add_step("collect_chosen()", layout.input_items());
    }
    define("windows.cuh",
           fmt::format("PoolKernel<{}, {}, {}, {}, {}, {}, {}>", element_type(dtype), element_type(widened(dtype)),
                       place, narrow ? "i32" : "i64", layout.width, layout.rank, split_.part_bits > 0),
           std::move(entries_));
  }

 private:
  [[nodiscard]] std::int64_t output_threads() const {
    return round_up(layout_.output_items(), std::int64_t{1} << split_.run_bits) << split_.part_bits;
  }

  void add_step(std::string_view call, std::int64_t threads) {
    const std::int64_t blocks = ceil_div(threads, kBlockThreads);
    if (blocks > std::numeric_limits<int>::max()) fail("{}: {} elements are too many for one launch", name(), threads);
    entries_.push_back({fmt::format("{}_{}", name(), call.substr(0, call.find_first_of("<("))), std::string(call)});
    blocks_.push_back(blocks);
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    Fields fields;
    add_struct(fields, layout_.operands(arguments, workspace));
    add_struct(fields, layout_.windows);
    fields.add(layout_.divisor, std::int64_t{layout_.counts_padding}, layout_.input_items(), layout_.output_items(),
               split_.run_bits, split_.part_bits);
    for (std::size_t i = 0; i < blocks_.size(); ++i) launch_entry(i, dim3(blocks_[i]), dim3(kBlockThreads), fields);
  }

  ops::PoolLayout layout_;
  Split split_;
  std::vector<Entry> entries_;
  std::vector<std::int64_t> blocks_;
};

class PatchKernel final : public GeneratedKernel {
 public:
  PatchKernel(const Instruction& instruction, const ops::PatchLayout& layout)
      : GeneratedKernel(instruction.op.name()), layout_(layout) {
    const DType dtype = instruction.operands[0].dtype;
    define("windows.cuh",
           fmt::format("PatchKernel<{}, {}, {}, {}, {}>", element_type(dtype), element_type(widened(dtype)),
                       is_narrow(instruction, layout) ? "i32" : "i64", layout.width, layout.rank),
           {{name(), name() + "()"}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    const std::int64_t items = layout_.backward ? layout_.input_items() : layout_.output_items();
    Fields fields;
    fields.add(arguments[0].data, arguments[1].data);
    add_struct(fields, layout_.windows);
    add_struct(fields, layout_.strides);
    launch_threads(items, fields.add(items));
  }

  ops::PatchLayout layout_;
};

template <class Layout>
std::optional<Layout> layout_of(const Instruction& instruction) {
  return Layout::of(instruction, widest_pack(instruction.operands[0].dtype));
}

}  // namespace

GeneratedKernelPtr pool_kernel(const Instruction& instruction) {
  const std::optional layout = layout_of<ops::PoolLayout>(instruction);
  return layout ? std::make_shared<PoolKernel>(instruction, *layout, false) : nullptr;
}

GeneratedKernelPtr max_pool_repair_kernel(const Instruction& instruction) {
  return std::make_shared<PoolKernel>(instruction, *layout_of<ops::PoolLayout>(instruction), true);
}

GeneratedKernelPtr patch_kernel(const Instruction& instruction) {
  const std::optional layout = layout_of<ops::PatchLayout>(instruction);
  return layout ? std::make_shared<PatchKernel>(instruction, *layout) : nullptr;
}

}  // namespace reel::cuda
