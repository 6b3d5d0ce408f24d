#include "ops/map.h"

#include <fmt/format.h>

#include <algorithm>

#include "cuda/context.h"
#include "cuda/generated/formula_source.h"
#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

/// A formula over the loops of a walk.
class WalkingKernel : public GeneratedKernel {
 protected:
  WalkingKernel(const Instruction& instruction, Walk walk)
      : GeneratedKernel(instruction.op.name()), walk_(std::move(walk)) {}

  /// `last_arguments` ends the template arguments of `type`.
  void define_map(const Instruction& instruction, std::string_view type, std::string_view last_arguments,
                  std::int64_t width, std::span<const Port> ports, std::int64_t threads) {
    const expr::Formula& formula = *instruction.op.as<ops::Map>()->formula;
    const DType compute = ops::compute_type(formula, instruction.inputs(), instruction.outputs());
    define("map.cuh",
           fmt::format("{}<{}, {}, {}, {}, {}{}>", type, element_type(compute), index_type(instruction), width,
                       ports.size(), walk_.rank, last_arguments),
           {{name(), run_formula(formula, compute, width, ports.first(instruction.input_count),
                                 ports.subspan(instruction.input_count))}});
    threads_ = threads;
  }

  [[nodiscard]] const Walk& walk() const { return walk_; }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    for (const Argument& argument : arguments) fields.add(argument);
    launch_threads(threads_, fields.add(walk_));
  }

  Walk walk_;
  std::int64_t threads_ = 0;
};

class TiledMapKernel final : public WalkingKernel {
 public:
  TiledMapKernel(const Instruction& instruction, const Walk& walk) : WalkingKernel(instruction, walk) {
    std::vector<Port> ports;
    ports.reserve(instruction.operands.size());
    for (const Access& operand : instruction.operands) {
      ports.push_back(Port::of(ports.size(), operand, walk.strides[ports.size()][1] != 0, false));
    }
    const std::int64_t planes = walk.count / walk.sizes[0] / walk.sizes[1];
    const std::int64_t tiles = planes * ceil_div(walk.sizes[0], kColumns) * ceil_div(walk.sizes[1], kRows);
    define_map(instruction, "TiledMapKernel", "", kWidth, ports, tiles * kBlockThreads);
  }

  /// If some operand lies across long rows, makes the loop that it follows the second.
  static bool arrange(Walk& walk) {
    // Shorter rows share their cache lines within a block anyway.
    if (walk.sizes[0] <= kBlockThreads) return false;
    for (const Walk::Steps& strides : walk.strides) {
      for (std::size_t loop = 1; loop < walk.rank; ++loop) {
        if (strides[0] <= 1 || strides[loop] != 1 || walk.sizes[loop] < kRows / 2) continue;
        std::swap(walk.sizes[1], walk.sizes[loop]);
        for (Walk::Steps& each : walk.strides) std::swap(each[1], each[loop]);
        return true;
      }
    }
    return false;
  }

 private:
  static constexpr std::int64_t kWidth = 8;
  static constexpr std::int64_t kColumns = 32;
  static constexpr std::int64_t kRows = kBlockThreads / kColumns * kWidth;
};

class MapKernel final : public WalkingKernel {
 public:
  MapKernel(const Instruction& instruction, const Walk& walk) : WalkingKernel(instruction, walk) {
    const std::vector<Access>& operands = instruction.operands;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (walk.strides[i][0] == 1) width_ = std::max(width_, widest_pack(operands[i].dtype));
    }
    // Loads of single elements meet in the cache, but stores do not, so the results decide the width.
    for (std::size_t i = instruction.input_count; i < operands.size(); ++i) {
      while (width_ > 1 && !is_packed(operands[i], i)) width_ /= 2;
    }
    const bool is_spread = width_ == 1 && spread_items(walk.count) > 1;
    if (is_spread) width_ = spread_items(walk.count);
    std::vector<Port> ports;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool moves = is_spread || crosses_rows() ? !walk.is_uniform(i) : walk.strides[i][0] != 0;
      ports.push_back(Port::of(i, operands[i], moves, !is_spread && is_packed(operands[i], i)));
    }
    const char* lanes = is_spread ? "spread" : crosses_rows() ? "across_rows" : "within_row";
    define_map(instruction, "MapKernel", fmt::format(", Lanes::{}", lanes), width_, ports,
               spread_threads(walk.count, width_));
  }

 private:
  [[nodiscard]] bool crosses_rows() const { return walk().rank > 1 && walk().sizes[0] % width_ != 0; }

  [[nodiscard]] bool is_packed(const Access& operand, std::size_t index) const {
    const Walk::Steps& strides = walk().strides[index];
    if (strides[0] != 1) return false;
    if (!crosses_rows()) return packs_align(operand, outer_strides(walk(), index), width_);
    for (std::size_t loop = 1; loop < walk().rank; ++loop) {
      if (strides[loop] != strides[loop - 1] * walk().sizes[loop - 1]) return false;
    }
    return packs_align(operand, {}, width_);
  }

  std::int64_t width_ = 1;
};

class ForEachKernel final : public GeneratedKernel {
 public:
  explicit ForEachKernel(const Instruction& instruction)
      : GeneratedKernel(instruction.op.name()),
        op_(*instruction.op.as<ops::ForEach>()),
        input_count_(instruction.input_count) {
    std::vector<std::vector<Access>> rows;
    for (std::size_t row = 0; row < op_.row_count(instruction.input_count, instruction.target_count); ++row) {
      rows.push_back(op_.variables_of_row(row, instruction.inputs(), instruction.outputs()));
      counts_.push_back(numel(rows.back().back().shape));
    }
    const std::size_t columns = op_.sources_per_row + op_.targets_per_row;
    const std::size_t first_target = op_.shared + op_.sources_per_row;

    std::vector<Port> variables;
    unsigned singles = 0;
    for (const Access& operand : rows[0]) {
      const std::size_t i = variables.size();
      const bool single =
          i < first_target && std::ranges::all_of(rows, [&](const auto& row) { return row[i].shape.empty(); });
      variables.push_back(Port::of(i, operand, !single, !single));
      if (single && i >= op_.shared) singles |= 1U << (i - op_.shared);
      if (!single && !std::ranges::all_of(rows, [&](const auto& row) { return packs_align(row[i], {}, width_); }))
        width_ = 1;
    }
    std::vector<Port> results(variables.end() - op_.targets_per_row, variables.end());
    if (op_.has_flag) results.push_back({variables.size(), DType::boolean, "flag"});

    // A large table slows the launch, so small ones have sizes of their own.
    max_rows_ = (Fields::kMaxWords - 4 - 2 * std::size_t{op_.shared}) / (2 + columns);
    if (rows.size() <= 16) max_rows_ = rows.size() == 1 ? 1 : 16;

    const DType compute = ops::compute_type(*op_.formula, rows[0], std::span(rows[0]).subspan(first_target));
    define("map.cuh",
           fmt::format("ForEachKernel<{}, {}, {}, {}, {}, {}>", element_type(compute), width_, op_.shared, columns,
                       singles, max_rows_),
           {{name(), run_formula(*op_.formula, compute, width_, variables, results)}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    const Arguments sources = arguments.subspan(op_.shared);
    const Arguments targets = arguments.subspan(input_count_);
    for (std::size_t first = 0; first < counts_.size(); first += max_rows_) {
      const std::size_t end = std::min(first + max_rows_, counts_.size());
      Fields fields;
      fields.add(op_.updates_state ? Context::get().fault_slot() : nullptr, static_cast<std::int64_t>(end - first));
      for (const Argument& shared : arguments.first(op_.shared)) fields.add(shared);
      fields.add(op_.has_flag ? arguments.back() : Argument{});
      std::int64_t blocks = 0;
      for (std::size_t row = first; row < end; ++row) {
        fields.add(blocks, counts_[row]);
        for (const Argument& each : sources.subspan(row * op_.sources_per_row, op_.sources_per_row))
          fields.add(each.data);
        for (const Argument& each : targets.subspan(row * op_.targets_per_row, op_.targets_per_row))
          fields.add(each.data);
        blocks += ceil_div(counts_[row], kBlockThreads * width_);
      }
      launch_threads(blocks * kBlockThreads, fields);
    }
  }

  ops::ForEach op_;
  std::size_t input_count_;
  std::vector<std::int64_t> counts_;
  std::int64_t width_ = 4;
  std::size_t max_rows_ = 1;
};

}  // namespace

GeneratedKernelPtr map_kernel(const Instruction& instruction) {
  Walk walk = Walk::over(instruction.operands, instruction.input_count);
  if (TiledMapKernel::arrange(walk)) return std::make_shared<TiledMapKernel>(instruction, walk);
  return std::make_shared<MapKernel>(instruction, walk);
}

GeneratedKernelPtr for_each_kernel(const Instruction& instruction) {
  return std::make_shared<ForEachKernel>(instruction);
}

}  // namespace reel::cuda
