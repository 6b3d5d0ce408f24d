#include "cpu/vector_math.h"  // First, so that its declarations precede every use.

#include "ops/map.h"

#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/tiles.h"
#include "kernels/primitives.h"
#include "runtime/walk.h"

namespace reel::cpu {
namespace {

using expr::Primitive;

/// Small enough that a formula's tiles stay in the first-level cache, large enough to hide the interpreter.
constexpr std::int64_t kTileElements = 512;

template <class T>
void evaluate(Primitive primitive, T* out, const T* a, const T* b, const T* c, std::int64_t count) {
#define REEL_ARGUMENTS_1 a[i]
#define REEL_ARGUMENTS_2 a[i], b[i]
#define REEL_ARGUMENTS_3 a[i], b[i], c[i]
#define REEL_LOOP(name, arity)                                                                                   \
  case Primitive::name:                                                                                          \
    _Pragma("omp simd") for (std::int64_t i = 0; i < count; ++i) out[i] = element::name(REEL_ARGUMENTS_##arity); \
    break;
  switch (primitive) {
    REEL_PRIMITIVES(REEL_LOOP)
    case Primitive::variable:
    case Primitive::constant: break;
  }
#undef REEL_LOOP
#undef REEL_ARGUMENTS_1
#undef REEL_ARGUMENTS_2
#undef REEL_ARGUMENTS_3
}

/// Interprets a formula line by line over tiles, each a few rows of the two innermost loops.
template <class T>
class MapKernel final : public Kernel {
 public:
  MapKernel(const Instruction& instruction, const expr::Formula& formula)
      : Kernel(formula.traits().name),
        formula_(formula),
        walk_(Walk::over(instruction.operands, instruction.input_count)),
        columns_(std::min(walk_.sizes[0], kTileElements)),
        rows_(std::min(walk_.sizes[1], kTileElements / columns_)) {
    for (const Access& operand : instruction.operands) {
      operands_.push_back({tile_io<T>(operand.dtype), operand.dtype, operand.is_number});
    }
    for (std::size_t index = 0; index < formula.lines().size(); ++index) {
      const expr::Line& line = formula.lines()[index];
      const bool is_variable = index < formula.arity();
      if (is_variable && !formula.reads(index)) continue;
      const auto varies = [&](std::size_t argument) { return std::ranges::count(varying_lines_, argument) > 0; };
      const bool varying = is_variable
                               ? !walk_.is_uniform(index)
                               : std::ranges::any_of(std::span(line.arguments).first(arity_of(line.primitive)), varies);
      (varying ? varying_lines_ : uniform_lines_).push_back(index);
    }
  }

 private:
  struct OperandIo {
    TileIo<T> io;
    DType dtype;
    bool is_number;
  };

  /// One thread's tiles, one for each line. `values` says where each line's values are: in its tile, or in a tensor.
  struct Registers {
    std::vector<T> tiles;
    std::vector<const T*> values;

    T* tile(std::size_t line) { return &tiles[line * kTileElements]; }
  };

  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    const std::int64_t across = ceil_div(walk_.sizes[0], columns_);
    const std::int64_t down = ceil_div(walk_.sizes[1], rows_);
    const std::int64_t planes = walk_.count / (walk_.sizes[0] * walk_.sizes[1]);
    const auto lines = static_cast<std::int64_t>(varying_lines_.size());
    parallel_for(across * down * planes, walk_.count * (1 + lines / 4), [&](std::int64_t begin, std::int64_t end) {
      thread_local Registers thread_registers;
      Registers& registers = thread_registers;
      compute_uniform_lines(arguments, registers);
      std::vector<std::byte*> plane_starts(arguments.size());
      for (std::int64_t plane = begin / (across * down); begin < end; ++plane) {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
          plane_starts[i] =
              static_cast<std::byte*>(arguments[i].data) + walk_.offset(i, plane, 2) * size_of(operands_[i].dtype);
        }
        for (; begin < std::min(end, (plane + 1) * across * down); ++begin) {
          const std::int64_t tile = begin - plane * across * down;
          compute_tile(plane_starts, tile % across * columns_, tile / across * rows_, registers);
        }
      }
    });
  }

  void compute_uniform_lines(Arguments arguments, Registers& registers) const {
    registers.tiles.resize(std::max(registers.tiles.size(), formula_.lines().size() * kTileElements));
    registers.values.assign(formula_.lines().size(), nullptr);
    for (const std::size_t index : uniform_lines_) {
      const expr::Line& line = formula_.lines()[index];
      T* tile = registers.tile(index);
      if (line.primitive == Primitive::constant) {
        *tile = element::convert<T>(line.constant);
      } else if (line.primitive != Primitive::variable) {
        compute_line(line, tile, registers, 1);
      } else if (!operands_[index].is_number) {
        operands_[index].io.load(tile, static_cast<const std::byte*>(arguments[index].data), {1, 1, 1, 1});
      } else if (operands_[index].dtype == DType::f64) {
        *tile = element::convert<T>(arguments[index].number<double>());
      } else {
        *tile = element::convert<T>(arguments[index].number<element::i64>());
      }
      std::fill_n(tile, columns_ * rows_, T{*tile});
      registers.values[index] = tile;
    }
  }

  static void compute_line(const expr::Line& line, T* out, const Registers& registers, std::int64_t count) {
    const auto& [a, b, c] = line.arguments;
    evaluate(line.primitive, out, registers.values[a], registers.values[b], registers.values[c], count);
  }

  void compute_tile(std::span<std::byte* const> plane_starts, std::int64_t column, std::int64_t row,
                    Registers& registers) const {
    const std::int64_t columns = std::min(columns_, walk_.sizes[0] - column);
    const std::int64_t rows = std::min(rows_, walk_.sizes[1] - row);
    const auto tile_of = [&](std::size_t i) { return Tile{columns, rows, walk_.strides[i][0], walk_.strides[i][1]}; };
    const auto address_of = [&](std::size_t i) {
      return plane_starts[i] + (column * walk_.strides[i][0] + row * walk_.strides[i][1]) * size_of(operands_[i].dtype);
    };
    const auto usable_in_place = [&](std::size_t i) {
      return operands_[i].dtype == dtype_of<T>() && tile_of(i).is_dense();
    };

    // With one result, the last line goes straight to it. With more, one might overwrite an input of another.
    const std::vector<std::size_t>& results = formula_.result_lines();
    const std::size_t first_result = formula_.arity();
    const bool one_result = results.size() == 1;
    for (const std::size_t index : varying_lines_) {
      const bool is_variable = index < formula_.arity();
      if (is_variable && one_result && usable_in_place(index)) {
        registers.values[index] = reinterpret_cast<const T*>(address_of(index));
        continue;
      }
      const bool direct = one_result && index == results[0] && usable_in_place(first_result);
      T* out = direct ? reinterpret_cast<T*>(address_of(first_result)) : registers.tile(index);
      if (is_variable) {
        operands_[index].io.load(out, address_of(index), tile_of(index));
      } else {
        compute_line(formula_.lines()[index], out, registers, columns * rows);
      }
      registers.values[index] = out;
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      std::byte* address = address_of(first_result + i);
      const T* values = registers.values[results[i]];
      if (static_cast<const void*>(values) == address) continue;
      operands_[first_result + i].io.store(address, values, tile_of(first_result + i));
    }
  }

  const expr::Formula& formula_;
  Walk walk_;
  std::int64_t columns_;
  std::int64_t rows_;
  std::vector<OperandIo> operands_;
  /// Lines that are the same for all elements are computed once.
  std::vector<std::size_t> uniform_lines_;
  std::vector<std::size_t> varying_lines_;
};

}  // namespace

KernelPtr map_kernel(const Instruction& instruction) {
  const expr::Formula& formula = *instruction.op.as<ops::Map>()->formula;
  switch (ops::compute_type(formula, instruction.inputs(), instruction.outputs())) {
    case DType::f64: return std::make_shared<MapKernel<element::f64>>(instruction, formula);
    case DType::f32: return std::make_shared<MapKernel<element::f32>>(instruction, formula);
    default: return std::make_shared<MapKernel<element::i64>>(instruction, formula);
  }
}

}  // namespace reel::cpu
