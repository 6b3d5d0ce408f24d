#include "ops/map.h"

#include <fmt/format.h>

#include <algorithm>

#include "cuda/context.h"
#include "cuda/generated/formula_source.h"
#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

class MapKernel final : public GeneratedKernel {
 public:
  explicit MapKernel(const Instruction& instruction)
      : GeneratedKernel(instruction.op.name()), walk_(Walk::over(instruction.operands, instruction.input_count)) {
    const std::vector<Access>& operands = instruction.operands;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (walk_.strides[i][0] == 1) width_ = std::max(width_, widest_pack(operands[i].dtype));
    }
    // Loads of single elements meet in the cache, but stores do not, so the results decide the width.
    for (std::size_t i = instruction.input_count; i < operands.size(); ++i) {
      while (width_ > 1 && !is_packed(operands[i], i)) width_ /= 2;
    }
    is_spread_ = width_ == 1 && spread_items(walk_.count) > 1;
    if (is_spread_) width_ = spread_items(walk_.count);
    std::vector<Port> ports;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool moves = is_spread_ || crosses_rows() ? !walk_.is_uniform(i) : walk_.strides[i][0] != 0;
      ports.push_back(Port::of(i, operands[i], moves, !is_spread_ && is_packed(operands[i], i)));
    }

    const expr::Formula& formula = *instruction.op.as<ops::Map>()->formula;
    const DType compute = ops::compute_type(formula, instruction.inputs(), instruction.outputs());
    define("map.cuh",
           fmt::format("MapKernel<{}, {}, {}, {}, {}, Lanes::{}>", element_type(compute), index_type(instruction),
                       width_, ports.size(), walk_.rank,
                       is_spread_       ? "spread"
                       : crosses_rows() ? "across_rows"
                                        : "within_row"),
           {{name(), run_formula(formula, compute, width_, std::span(ports).first(instruction.input_count),
                                 std::span(ports).subspan(instruction.input_count))}});
  }

 private:
  [[nodiscard]] bool crosses_rows() const { return walk_.rank > 1 && walk_.sizes[0] % width_ != 0; }

  [[nodiscard]] bool is_packed(const Access& operand, std::size_t index) const {
    const Walk::Steps& strides = walk_.strides[index];
    if (strides[0] != 1) return false;
    if (!crosses_rows()) return packs_align(operand, outer_strides(walk_, index), width_);
    for (std::size_t loop = 1; loop < walk_.rank; ++loop) {
      if (strides[loop] != strides[loop - 1] * walk_.sizes[loop - 1]) return false;
    }
    return packs_align(operand, {}, width_);
  }

  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    for (const Argument& argument : arguments) fields.add(argument);
    launch_threads(spread_threads(walk_.count, width_), fields.add(walk_));
  }

  Walk walk_;
  std::int64_t width_ = 1;
  bool is_spread_ = false;
};

class ForEachKernel final : public GeneratedKernel {
 public:
  explicit ForEachKernel(const Instruction& instruction)
      : GeneratedKernel(instruction.op.name()),
        op_(*instruction.op.as<ops::ForEach>()),
        input_count_(instruction.input_count) {
    std::vector<std::vector<Access>> rows;
    for (std::size_t row = 0; row < op_.row_count(instruction.target_count); ++row) {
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

GeneratedKernelPtr map_kernel(const Instruction& instruction) { return std::make_shared<MapKernel>(instruction); }
GeneratedKernelPtr for_each_kernel(const Instruction& instruction) {
  return std::make_shared<ForEachKernel>(instruction);
}

}  // namespace reel::cuda
