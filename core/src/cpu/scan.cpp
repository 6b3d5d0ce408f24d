#include "ops/scan.h"

#include <reel/internal/layout.h>

#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/tiles.h"
#include "kernels/combiners.h"

namespace reel::cpu {
namespace {

constexpr std::int64_t kTileElements = 1024;
constexpr std::int64_t kMaxColumns = 64;

/// Each line is scanned in order, in f64 or i64. Neighbouring lines go together, a tile at a time.
template <class State>
class ScanKernel final : public Kernel {
 public:
  ScanKernel(const Instruction& instruction, const ops::Scan& op)
      : Kernel(op.name()),
        extents_(instruction.operands[0], op.dim),
        reverse_(op.reverse),
        input_(instruction.operands[0].dtype),
        result_(instruction.operands.back().dtype) {}

 private:
  using Value = typename State::Value;

  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    const std::int64_t strips = ceil_div(extents_.inner, kMaxColumns);
    const std::int64_t plane = extents_.length * extents_.inner;
    parallel_for(extents_.outer * strips, extents_.outer * plane, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t strip = begin; strip < end; ++strip) {
        const std::int64_t column = strip % strips * kMaxColumns;
        scan_strip(arguments, strip / strips * plane + column, std::min(kMaxColumns, extents_.inner - column));
      }
    });
  }

  void scan_strip(Arguments arguments, std::int64_t origin, std::int64_t columns) const {
    State states[kMaxColumns];
    std::fill_n(states, columns, State::start());
    Value values[State::kInputs][kTileElements];
    for (std::int64_t done = 0; done < extents_.length;) {
      const std::int64_t rows = std::min(kTileElements / columns, extents_.length - done);
      const Tile tile = columns == 1 ? Tile{rows, 1, extents_.inner, 0} : Tile{columns, rows, 1, extents_.inner};
      const std::int64_t offset = origin + (reverse_ ? extents_.length - done - rows : done) * extents_.inner;
      for (int i = 0; i < State::kInputs; ++i) {
        tile_io<Value>(input_).load(values[i], static_cast<std::byte*>(arguments[i].data) + offset * size_of(input_),
                                    tile);
      }
      const auto advance = [&](State& state, std::int64_t step, std::int64_t column) {
        const std::int64_t at = (reverse_ ? rows - 1 - step : step) * columns + column;
        state = state.then(State::of(values[0][at], values[State::kInputs - 1][at]));
        values[0][at] = state.value;
      };
      if (columns == 1) {
        State state = states[0];  // In a register.
        for (std::int64_t step = 0; step < rows; ++step) advance(state, step, 0);
        states[0] = state;
      } else {
        for (std::int64_t step = 0; step < rows; ++step) {
          for (std::int64_t i = 0; i < columns; ++i) advance(states[i], step, i);
        }
      }
      tile_io<Value>(result_).store(static_cast<std::byte*>(arguments.back().data) + offset * size_of(result_),
                                    values[0], tile);
      done += rows;
    }
  }

  ops::ScanExtents extents_;
  bool reverse_;
  DType input_;
  DType result_;
};

template <template <class> class State>
KernelPtr scan_with(const Instruction& instruction, const ops::Scan& op) {
  if (is_floating(instruction.operands.back().dtype))
    return std::make_shared<ScanKernel<State<double>>>(instruction, op);
  return std::make_shared<ScanKernel<State<std::int64_t>>>(instruction, op);
}

}  // namespace

KernelPtr scan_kernel(const Instruction& instruction) {
  const auto* op = instruction.op.as<ops::Scan>();
  if (op == nullptr) return nullptr;
  if (op->kind == ops::Scan::Kind::sum) return scan_with<element::RunningSum>(instruction, *op);
  if (op->kind == ops::Scan::Kind::product) return scan_with<element::RunningProduct>(instruction, *op);
  return std::make_shared<ScanKernel<element::Recurrence<double>>>(instruction, *op);
}

}  // namespace reel::cpu
