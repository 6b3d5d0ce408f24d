#include "ops/fused.h"

#include <reel/internal/fail.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "cuda/context.h"
#include "cuda/generated/kernel.h"
#include "cuda/generated/region_source.h"
#include "runtime/backend.h"

namespace reel::cuda {
namespace {

using Level = ops::Region::Level;

/// A block stays resident and takes many rows, so that it merges its sums and loads its columns' values only once.
constexpr int kResidentBlocks = 2;
/// What two resident blocks leave each thread for values, beside addresses and arithmetic.
constexpr std::int64_t kRegisters = 88;
constexpr std::int64_t kMaxUnroll = 8;
constexpr std::int64_t kMaxGridRows = 65535;

std::int64_t multiprocessors() {
  constexpr std::int64_t kTypical = 132;  // Source is also generated where there is no GPU.
  return is_present() ? Context::get().multiprocessors() : kTypical;
}

bool varies_by_column(const Access& operand) { return !operand.is_number && operand.shape.back() > 1; }

class FusedKernel final : public GeneratedKernel {
 public:
  FusedKernel(const Instruction& instruction, const ops::Fused& op)
      : GeneratedKernel(op.name()), region_(*op.region), period_(op.shape.back()), columns_(period_) {
    std::vector<Access> operands = instruction.operands;
    for (const std::size_t mask : region_.bit_masks)
      operands[mask] = {dense_spec(op.shape, DType::boolean, instruction.device)};
    Shape rows = op.shape;
    rows.back() = 1;
    std::vector<Strides> strides;
    strides.reserve(operands.size());
    for (const Access& operand : operands) strides.push_back(broadcast_strides(operand, op.shape));
    rows_ = Walk::over(rows, strides, std::nullopt);

    choose_width(operands);
    std::vector<RegionPort> ports;
    ports.reserve(operands.size());
    for (const Access& operand : operands) ports.push_back(port_of(operand, ports.size()));
    shape_grid(instruction, ports);

    const RegionSource source = region_source(region_, ports, width_ * held_);
    const int blocks = is_resident_ ? kResidentBlocks : 0;
    std::vector<Entry> entries{{name(), fmt::format("run({})", source.rows), blocks}};
    if (finishes_apart()) {
      entries[0].call = fmt::format("start_sums({})", source.rows);
      entries.push_back({name() + "_columns", fmt::format("finish({})", source.columns), 1});
    } else if (sums_ > 0) {
      entries[0].call = fmt::format("run({}, {})", source.rows, source.columns);
    }
    set_workspace_bytes(sums_ * partial_bytes());
    const bool is_long = numel(op.shape) > std::numeric_limits<std::int32_t>::max();
    define("fused.cuh",
           fmt::format("FusedKernel<{}, {}, {}, {}, {}, {}, {}, {}, {}>", is_long ? "u64" : index_type(instruction),
                       operands.size(), rows_.rank, width_, lanes_, held_, unroll_, finished_columns(),
                       ceil_div(parts_to_merge(), kBlockThreads / finished_columns())),
           std::move(entries));
  }

 private:
  [[nodiscard]] bool finishes_apart() const { return sums_ > 0 && (parts_ > 1 || columns_ != period_); }
  [[nodiscard]] std::int64_t partial_bytes() const { return parts_ * columns_ * kPartialBytes; }

  [[nodiscard]] std::int64_t parts_to_merge() const { return finishes_apart() ? parts_ * columns_ / period_ : 1; }
  /// So few that each thread has only a handful of parts to load.
  [[nodiscard]] std::int64_t finished_columns() const {
    return parts_to_merge() <= 160 ? 8 : parts_to_merge() <= 320 ? 4 : 1;
  }

  /// Rows that are no whole number of packs are seen several at a time, if they lie end to end.
  void choose_width(std::span<const Access> operands) {
    bool can_fold = rows_.rank == 1 && !region_.reduces_to(Level::row);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (rows_.is_uniform(i) && rows_.count > 1) continue;
      if (!operands[i].is_number) width_ = std::max(width_, widest_pack(operands[i].dtype));
      can_fold &= rows_.strides[i][0] == period_ && operands[i].shape.back() == period_;
    }
    const auto is_wide = [](const ops::Region::Step& step) {
      return size_of(step.compute) > 4 || size_of(step.accumulator) > 4;
    };
    if (std::ranges::any_of(region_.steps, is_wide)) width_ = std::min<std::int64_t>(width_, 4);
    const std::int64_t folded = can_fold ? std::gcd(width_ / std::gcd(width_, period_), rows_.count) : 1;
    columns_ *= folded;
    rows_.count /= folded;
    rows_.sizes[0] /= folded;
    for (Walk::Steps& strides : rows_.strides) strides[0] *= folded;
    width_ = std::gcd(width_, columns_);
  }

  [[nodiscard]] RegionPort port_of(const Access& operand, std::size_t index) const {
    if (operand.is_number) return {operand.dtype == DType::f64 ? DType::f64 : DType::i64, "number"};
    const bool by_row = !rows_.is_uniform(index);
    if (region_.is_bit_mask(index)) return {operand.dtype, "bits", by_row};
    if (!varies_by_column(operand) && !(by_row && columns_ != period_)) return {operand.dtype, "same", by_row};
    return {operand.dtype, packs_align(operand, rows_.strides[index], width_) ? "dense" : "strided", by_row,
            !by_row && columns_ != period_};
  }

  void shape_grid(const Instruction& instruction, std::span<const RegionPort> ports) {
    std::int64_t loaded_bytes = 0;
    std::int64_t column_values = 0;
    for (const RegionPort& port : ports.first(instruction.input_count)) {
      if (port.step != "dense" && port.step != "strided") continue;
      loaded_bytes += port.varies_by_row ? size_of(port.dtype) : 0;
      column_values += port.varies_by_row ? 0 : 1;
    }
    for (const ops::Region::Step& step : region_.steps) {
      if (step.reducer && step.level == Level::column) sums_ += std::ssize(step.formula->result_lines());
    }
    const bool holds_rows = region_.reduces_to(Level::row);
    // Each column's values and sums take a register for every element of a pack.
    const bool stores_bits = !region_.bit_masks.empty() && region_.bit_masks.back() >= instruction.input_count;
    if (width_ == 8 && !stores_bits && 8 * (column_values + sums_) + 2 * loaded_bytes > kRegisters - 8) width_ = 4;
    if (holds_rows) {
      share_whole_rows();
    } else {
      share_tiles();
    }
    tiles_ = ceil_div(columns_, lanes_ * held_ * width_);
    if (tiles_ > std::numeric_limits<std::int32_t>::max())
      fail("{}: {} columns are too many for one launch", name(), columns_);

    // As many rows at a time as leave room in the registers, and still give every multiprocessor work.
    const std::int64_t elements = width_ * held_;
    const std::int64_t wanted_blocks = kResidentBlocks * multiprocessors();
    const std::int64_t teams = kBlockThreads / lanes_;
    is_resident_ = sums_ > 0 || (column_values > 0 && !holds_rows);
    const std::int64_t bytes_in_flight = is_resident_ ? 128 : 32;
    const std::int64_t spare_bytes = 4 * (kRegisters - elements * (column_values + sums_));
    const auto may_unroll = [&](std::int64_t rows) {
      const bool has_blocks_enough = is_small() || tiles_ * ceil_div(rows_.count, rows * teams) >= wanted_blocks;
      return rows <= kMaxUnroll && rows * elements * loaded_bytes <= std::min(bytes_in_flight, spare_bytes) &&
             rows * teams < 2 * rows_.count && has_blocks_enough;
    };
    while (may_unroll(2 * unroll_)) unroll_ *= 2;
    const std::int64_t batches = ceil_div(rows_.count, unroll_ * teams);
    parts_ = std::min(batches, is_resident_ ? std::max<std::int64_t>(wanted_blocks / tiles_, 1) : kMaxGridRows);
    parts_ = is_small() ? 1 : ceil_div(batches, ceil_div(batches, parts_));
  }

  /// Whether one block can sum its columns in less time than a second launch takes.
  [[nodiscard]] bool is_small() const {
    constexpr std::int64_t kFewRows = 512;
    return sums_ > 0 && rows_.count <= kFewRows && !region_.reduces_to(Level::row);
  }

  void share_whole_rows() {
    constexpr std::int64_t kWarp = 32;
    // Narrower packs waste fewer lanes on a short row. Each sum down the columns needs a register for each element.
    if (width_ == 8 && columns_ % (8 * kWarp) != 0 && columns_ < 32 * kWarp) width_ = 4;
    const std::int64_t packs = columns_ / width_;
    const std::int64_t elements = sums_ > 0 ? 12 : 16;
    lanes_ = std::min(power_of_two_from(ceil_div(packs, std::max<std::int64_t>(elements / width_, 1))), kBlockThreads);
    held_ = ceil_div(packs, lanes_);
  }

  void share_tiles() {
    const std::int64_t packs = columns_ / width_;
    if (rows_.count < kBlockThreads / 16 && sums_ == 0) {
      lanes_ = std::min(power_of_two_from(packs), kBlockThreads);
      held_ = width_ == 1 ? spread_items(packs) : 1;
      return;
    }
    // A narrow tile keeps the blocks' sums few, and its rows are still whole cache lines.
    std::int64_t widest = is_small() ? std::max<std::int64_t>(32 / width_, 4) : width_ < 4 ? 128 : 16;
    // It is wider where there are too few rows for the teams, or columns enough to fill the GPU anyway.
    while (widest < kBlockThreads &&
           (kBlockThreads / widest >= 2 * rows_.count || packs >= 2 * widest * kResidentBlocks * multiprocessors())) {
      widest *= 2;
    }
    // One tile, or tiles that start on whole sectors.
    lanes_ =
        packs < std::min(2 * widest, kBlockThreads) ? packs : round_up(ceil_div(packs, ceil_div(packs, widest)), 4);
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    Fields fields;
    for (const Argument& argument : arguments) fields.add(argument);
    // What made the input ended at its last rows, which are still in the cache, and what follows starts at the first.
    const std::int64_t is_reversed = sums_ > 0 ? 1 : 0;
    fields.add(rows_, columns_, period_, parts_, is_reversed, workspace, partial_bytes(), Context::get().fault_slot());
    launch_entry(0, dim3(tiles_, parts_), dim3(kBlockThreads), fields);
    if (finishes_apart()) launch_entry(1, dim3(ceil_div(period_, finished_columns())), dim3(kBlockThreads), fields);
  }

  const ops::Region& region_;
  Walk rows_;
  std::int64_t period_;
  std::int64_t columns_;
  std::int64_t width_ = 1;
  std::int64_t lanes_ = 1;
  std::int64_t held_ = 1;
  std::int64_t unroll_ = 1;
  std::int64_t tiles_ = 1;
  std::int64_t parts_ = 1;
  /// The reductions down the columns.
  std::int64_t sums_ = 0;
  bool is_resident_ = false;
};

}  // namespace

GeneratedKernelPtr fused_kernel(const Instruction& instruction) {
  return std::make_shared<FusedKernel>(instruction, *instruction.op.as<ops::Fused>());
}

}  // namespace reel::cuda
