#include "ops/reduce.h"

#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/tiles.h"
#include "kernels/reducers.h"

namespace reel::cpu {
namespace {

constexpr std::int64_t kTileElements = 1024;
constexpr std::int64_t kMaxLanes = 128;
/// Long reductions with few results are cut into parts, by their size alone so that no thread count changes a sum.
constexpr std::int64_t kWantedTasks = 64;
constexpr std::int64_t kMinElementsPerPart = 1 << 14;

/// Runs a row of reducers side by side, which vectorizes. The lanes are neighbouring results if those are neighbours
/// in memory, or if the reduction is short; otherwise they share one result.
template <class Reducer>
class ReduceKernel final : public Kernel {
  using T = typename Reducer::Value;
  using Result = decltype(Reducer::start().finish(0, 0));
  using Lanes = std::array<Reducer, kMaxLanes>;

 public:
  explicit ReduceKernel(const Instruction& instruction)
      : Kernel(instruction.op.name()),
        walk_(instruction),
        input_size_(size_of(instruction.operands[0].dtype)),
        input_(tile_io<T>(instruction.operands[0].dtype)),
        lanes_are_results_(walk_.keeps_innermost() || walk_.reduced.count <= 32),
        width_(lanes_are_results_ ? std::min(walk_.kept.sizes[0], kMaxLanes) : 1),
        groups_per_row_(ceil_div(walk_.kept.sizes[0], width_)),
        groups_(walk_.kept.count / walk_.kept.sizes[0] * groups_per_row_),
        parts_(std::clamp<std::int64_t>(walk_.reduced.count * width_ / kMinElementsPerPart, 1,
                                        ceil_div(kWantedTasks, groups_))) {
    for (const Access& result : instruction.outputs()) {
      results_.push_back({tile_io<Result>(result.dtype), size_of(result.dtype)});
    }
    if (parts_ > 1) set_workspace_bytes(groups_ * parts_ * static_cast<std::int64_t>(sizeof(Lanes)));
  }

 private:
  struct ResultIo {
    TileIo<Result> io;
    std::int64_t size;
  };

  /// A run of up to `width_` results along the innermost kept loop.
  struct Group {
    std::int64_t first;
    std::int64_t count;
  };

  [[nodiscard]] Group group(std::int64_t index) const {
    const std::int64_t column = index % groups_per_row_ * width_;
    return {index / groups_per_row_ * walk_.kept.sizes[0] + column, std::min(width_, walk_.kept.sizes[0] - column)};
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    const auto* input = static_cast<const std::byte*>(arguments[0].data);
    auto* partials = reinterpret_cast<Lanes*>(workspace);
    const std::int64_t count = walk_.reduced.count;
    parallel_for(groups_ * parts_, walk_.kept.count * count, [&](std::int64_t begin, std::int64_t end) {
      Lanes lanes;
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t part = task % parts_;
        accumulate(input, group(task / parts_), count * part / parts_, count * (part + 1) / parts_, lanes);
        if (parts_ > 1) {
          partials[task] = lanes;
        } else {
          finish(lanes, group(task), arguments);
        }
      }
    });
    for (std::int64_t index = 0; parts_ > 1 && index < groups_; ++index) {
      Lanes& lanes = partials[index * parts_];
      for (std::int64_t part = 1; part < parts_; ++part) {
        for (std::int64_t i = 0; i < group(index).count; ++i) lanes[i].merge(partials[index * parts_ + part][i]);
      }
      finish(lanes, group(index), arguments);
    }
  }

  void accumulate(const std::byte* input, Group results, std::int64_t position, std::int64_t end, Lanes& lanes) const {
    constexpr std::int64_t kSharedLanes = 16;
    const Walk& reduced = walk_.reduced;
    const std::int64_t width = lanes_are_results_ ? results.count : kSharedLanes;
    std::fill_n(lanes.begin(), width, Reducer::start());
    const std::int64_t first = walk_.kept.offset(0, results.first);

    std::array<T, kTileElements> tile;
    while (position < end) {
      const std::int64_t steps =
          std::min({end - position, reduced.sizes[0] - position % reduced.sizes[0], kTileElements / results.count});
      const std::byte* start = input + (first + reduced.offset(0, position)) * input_size_;
      if (lanes_are_results_) {
        input_.load(tile.data(), start, {width, steps, walk_.kept.strides[0][0], reduced.strides[0][0]});
        for (std::int64_t step = 0; step < steps; ++step) {
          for (std::int64_t i = 0; i < width; ++i) lanes[i].take(tile[step * width + i], position + step);
        }
      } else {
        input_.load(tile.data(), start, {steps, 1, reduced.strides[0][0], 0});
        for (std::int64_t step = 0; step < steps; step += width) {
          const std::int64_t taken = std::min(width, steps - step);
          for (std::int64_t i = 0; i < taken; ++i) lanes[i].take(tile[step + i], position + step + i);
        }
      }
      position += steps;
    }
    for (std::int64_t i = 1; !lanes_are_results_ && i < width; ++i) lanes[0].merge(lanes[i]);
  }

  void finish(const Lanes& lanes, Group run, Arguments arguments) const {
    std::array<Result, kMaxLanes> values;
    for (int result = 0; result < Reducer::kResults; ++result) {
      for (std::int64_t i = 0; i < run.count; ++i) values[i] = lanes[i].finish(walk_.divisor, result);
      const auto& [io, size] = results_[result];
      io.store(static_cast<std::byte*>(arguments[1 + result].data) + walk_.kept.offset(1, run.first) * size,
               values.data(), {run.count, 1, walk_.kept.strides[1][0], 0});
    }
  }

  ops::ReduceWalk walk_;
  std::int64_t input_size_;
  TileIo<T> input_;
  std::vector<ResultIo> results_;
  bool lanes_are_results_;
  std::int64_t width_;
  std::int64_t groups_per_row_;
  std::int64_t groups_;
  std::int64_t parts_;
};

/// Floats of every type are reduced in f64, which keeps a long sum accurate.
template <template <class> class Reducer>
KernelPtr make(const Instruction& instruction) {
  if (is_floating(instruction.operands[0].dtype) || is_floating(instruction.operands[1].dtype)) {
    return std::make_shared<ReduceKernel<Reducer<element::f64>>>(instruction);
  }
  return std::make_shared<ReduceKernel<Reducer<element::i64>>>(instruction);
}

}  // namespace

KernelPtr reduce_kernel(const Instruction& instruction) {
  const ops::Reduce& op = *instruction.op.as<ops::Reduce>();
  if (op.formula != nullptr) return nullptr;
  switch (op.reducer) {
    case ops::Reducer::sum: return make<element::Sum>(instruction);
    case ops::Reducer::mean: return make<element::Mean>(instruction);
    case ops::Reducer::product: return make<element::Product>(instruction);
    case ops::Reducer::variance: return std::make_shared<ReduceKernel<element::Variance<element::f64>>>(instruction);
    case ops::Reducer::norm: return std::make_shared<ReduceKernel<element::Norm<element::f64>>>(instruction);
    case ops::Reducer::max: return make<element::Max>(instruction);
    case ops::Reducer::min: return make<element::Min>(instruction);
    case ops::Reducer::argmax: return make<element::ArgMax>(instruction);
    case ops::Reducer::argmin: break;
  }
  return make<element::ArgMin>(instruction);
}

}  // namespace reel::cpu
