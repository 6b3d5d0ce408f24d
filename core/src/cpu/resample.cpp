#include "ops/resample.h"

#include "cpu/parallel.h"
#include "cpu/sampling.h"

namespace reel::cpu {
namespace {

using element::convert;
using ops::Resample;
using ops::ResampleWalk;
using ops::Resampling;

/// For each coordinate of the result along one axis, the elements of the source that it is made of.
/// As constructed, it stands for an axis that is not there.
struct TapTable {
  struct Tap {
    std::int64_t offset;
    double weight;
  };
  std::vector<Tap> taps{{0, 1}};
  std::vector<std::size_t> starts{0, 1};

  std::span<const Tap> operator[](std::int64_t coordinate) const {
    return {taps.data() + starts[coordinate], taps.data() + starts[coordinate + 1]};
  }
};

template <Resampling kRule, class Position>
TapTable tabulate(const element::AxisMap& map, std::int64_t step, bool transposed) {
  using Axis = element::ResampledAxis<kRule, Position, std::int64_t>;
  const Axis axis{map};
  TapTable table{{}, {0}};
  for (std::int64_t at = 0; at < (transposed ? map.input_size : map.output_size); ++at) {
    const auto [first, end] = transposed ? axis.candidates(at) : typename Axis::Range{0, Axis::kTaps};
    for (std::int64_t i = first; i < end; ++i) {
      const auto [index, weight] = transposed ? axis.reader(at, i) : axis.source(at, static_cast<int>(i));
      if (!transposed || weight != 0) table.taps.push_back({index * step, weight});
    }
    table.starts.push_back(table.taps.size());
  }
  return table;
}

template <class Position>
constexpr std::array kTabulators{
    &tabulate<Resampling::reflect, Position>,       &tabulate<Resampling::replicate, Position>,
    &tabulate<Resampling::circular, Position>,      &tabulate<Resampling::nearest, Position>,
    &tabulate<Resampling::nearest_exact, Position>, &tabulate<Resampling::linear, Position>,
    &tabulate<Resampling::cubic, Position>};

/// Neighbours in the result. They share all their taps, as the channels of a channels-last pixel do, unless they lie
/// along an axis. That axis's taps are then in `along`, from `coordinate` on, and not in `taps`.
struct Run {
  static constexpr std::int64_t kLongest = 64;

  std::array<std::span<const TapTable::Tap>, Resample::kMaxAxes> taps;
  std::int64_t source, source_step;
  std::int64_t result;
  std::int64_t length;
  const TapTable* along = nullptr;
  std::int64_t coordinate = 0;
};

struct Loops {
  Walk walk;
  std::array<TapTable, Resample::kMaxAxes> tables;
  TapTable absent;

  explicit Loops(const Instruction& instruction) {
    const Resample& op = *instruction.op.as<Resample>();
    const ResampleWalk loops(instruction);
    walk = loops.walk();
    walk.strides.resize(ResampleWalk::kFirstAxis + Resample::kMaxAxes);
    const auto& tabulators = loops.position_type == DType::f64 ? kTabulators<double> : kTabulators<float>;
    for (std::size_t axis = 0; axis < op.count; ++axis) {
      tables[axis] =
          tabulators[static_cast<std::size_t>(op.rule)](loops.maps[axis], loops.source_steps[axis], op.transposed != 0);
    }
  }

  template <class Body>
  void for_each_run(const Body& body) const {
    constexpr std::size_t kOperands = ResampleWalk::kFirstAxis + Resample::kMaxAxes;
    std::array<std::int64_t, kOperands> steps{};
    for (std::size_t i = 0; i < kOperands; ++i) steps[i] = walk.strides[i][0];
    const auto axis_steps = std::span(steps).subspan(ResampleWalk::kFirstAxis);
    const auto along = static_cast<std::size_t>(std::ranges::find(axis_steps, 1) - axis_steps.begin());

    parallel_for(walk.count, 4 * walk.count, [&](std::int64_t position, std::int64_t end) {
      std::array<std::int64_t, kOperands> at{};
      std::int64_t row_end = 0;
      // Rows are as short as a pixel's channels, so only every sizes[1]-th one is located by dividing.
      for (std::int64_t rows_left = 0; position < end; --rows_left) {
        if (rows_left == 0) {
          for (std::size_t i = 0; i < kOperands; ++i) at[i] = walk.offset(i, position);
          row_end = position - position % walk.sizes[0];
          rows_left = walk.sizes[1] - position / walk.sizes[0] % walk.sizes[1];
        } else {
          for (std::size_t i = 0; i < kOperands; ++i) at[i] += walk.strides[i][1] - walk.sizes[0] * steps[i];
        }
        row_end = std::min(end, row_end + walk.sizes[0]);
        while (position < row_end) {
          const std::int64_t length = std::min(Run::kLongest, row_end - position);
          const std::int64_t* coordinates = &at[ResampleWalk::kFirstAxis];
          Run run{{tables[0][coordinates[0]], tables[1][coordinates[1]], tables[2][coordinates[2]]},
                  at[ResampleWalk::kSource],
                  steps[ResampleWalk::kSource],
                  at[ResampleWalk::kResult],
                  length};
          if (along < Resample::kMaxAxes) {
            run.taps[along] = absent[0];
            run.along = &tables[along];
            run.coordinate = coordinates[along];
          }
          body(run);
          for (std::size_t i = 0; i < kOperands; ++i) at[i] += length * steps[i];
          position += length;
        }
      }
    });
  }
};

template <class T>
void copy(const Loops& loops, Arguments arguments) {
  loops.for_each_run([&](const Run& run) {
    const T* source = static_cast<const T*>(arguments[0].data) + run.source;
    for (const auto& taps : run.taps) source += taps[0].offset;
    T* result = static_cast<T*>(arguments[1].data) + run.result;
    if (run.along != nullptr) {
      const TapTable::Tap* taps = (*run.along)[run.coordinate].data();  // One for each.
      for (std::int64_t i = 0; i < run.length; ++i) result[i] = source[taps[i].offset];
    } else {
      for (std::int64_t i = 0; i < run.length; ++i) result[i] = source[i * run.source_step];
    }
  });
}

template <class T>
void blend(const Loops& loops, Arguments arguments) {
  using Real = Widened<T>;
  loops.for_each_run([&](const Run& run) {
    const T* source = static_cast<const T*>(arguments[0].data) + run.source;
    const auto for_each_tap = [&](const auto& add) {
      for (const auto& a : run.taps[2]) {
        for (const auto& b : run.taps[1]) {
          for (const auto& c : run.taps[0]) {
            add(source + a.offset + b.offset + c.offset, static_cast<Real>(a.weight * b.weight * c.weight));
          }
        }
      }
    };
    T* result = static_cast<T*>(arguments[1].data) + run.result;
    std::array<Real, Run::kLongest> sums;
    std::fill_n(sums.begin(), run.length, 0);
    for_each_tap([&](const T* values, Real weight) {
      if (run.along == nullptr) {
        for (std::int64_t i = 0; i < run.length; ++i) sums[i] += weight * convert<Real>(values[i * run.source_step]);
        return;
      }
      for (std::int64_t i = 0; i < run.length; ++i) {
        Real sum = 0;
        for (const auto& tap : (*run.along)[run.coordinate + i]) {
          sum += static_cast<Real>(tap.weight) * convert<Real>(values[tap.offset]);
        }
        sums[i] += weight * sum;
      }
    });
    for (std::int64_t i = 0; i < run.length; ++i) result[i] = convert<T>(sums[i]);
  });
}

}  // namespace

KernelPtr resample_kernel(const Instruction& instruction) {
  const DType dtype = instruction.operands[0].dtype;
  const auto function = instruction.op.as<Resample>()->copies()
                            ? with_element_type(dtype, []<class T>(T) { return &copy<T>; })
                            : with_floating_type(dtype, []<class T>(T) { return &blend<T>; });
  return make_kernel(instruction.op.name(), 0,
                     [function, loops = Loops(instruction)](Arguments arguments, std::byte* /*workspace*/) {
                       function(loops, arguments);
                     });
}

}  // namespace reel::cpu
