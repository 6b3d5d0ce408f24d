#include "ops/grid_sample.h"

#include <cstring>

#include "cpu/parallel.h"
#include "cpu/sampling.h"

namespace reel::cpu {
namespace {

using element::convert;
using ops::SamplingWalk;

template <class T, int kAxes>
class Sampler {
 public:
  Sampler(const Instruction& instruction, const SamplingWalk& loops)
      : loops_(loops),
        layout_(loops.layout),
        wide_grid_(instruction.operands[loops.grid].dtype != instruction.operands[loops.samples].dtype),
        images_(instruction.operands[loops.grid].shape[0]),
        result_bytes_(span_bytes(instruction.operands.back())) {}

  void operator()(Arguments arguments, std::byte* /*workspace*/) const {
    if (loops_.image_gradient) {
      scatter(arguments);
      return;
    }
    const std::int64_t count = loops_.walk.count;
    parallel_for(count, count * (layout_.channels + 8) * kCorners, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t position = begin; position < end; ++position) {
        loops_.grid_gradient ? differentiate(arguments, position) : sample(arguments, position);
      }
    });
  }

 private:
  using Real = Widened<T>;
  using Cell = element::Cell<Real, kAxes>;
  static constexpr int kCorners = Cell::kCorners;

  struct Corner {
    int number;
    std::int64_t offset;
    Real weight;
  };

  template <class Element>
  Element* at(const Argument& argument, std::size_t operand, std::int64_t position) const {
    return static_cast<Element*>(argument.data) + loops_.walk.offset(operand, position);
  }

  Cell cell_at(Arguments arguments, std::int64_t position) const {
    const Argument& grid = arguments[loops_.grid];
    if (wide_grid_) return {at<Real>(grid, SamplingWalk::kGrid, position), layout_.coordinate_step, layout_.rule};
    return {at<T>(grid, SamplingWalk::kGrid, position), layout_.coordinate_step, layout_.rule};
  }

  /// Those that count.
  InlineVector<Corner, kCorners> corners_of(const Cell& cell, const element::ImageStrides& strides) const {
    InlineVector<Corner, kCorners> corners;
    for (int i = 0; i < kCorners; ++i) {
      if (!cell.counts(i)) continue;
      corners.push_back(
          {i, cell.template offset<std::int64_t>(i, strides), cell.weight(i, layout_.rule.differentiated)});
    }
    return corners;
  }

  void sample(Arguments arguments, std::int64_t position) const {
    const auto corners = corners_of(cell_at(arguments, position), layout_.image);
    const T* x = at<T>(arguments[*loops_.image], SamplingWalk::kImage, position);
    T* y = at<T>(arguments[loops_.samples], SamplingWalk::kSamples, position);
    for (std::int64_t channel = 0; channel < layout_.channels; ++channel) {
      Real sum = 0;
      for (const Corner& corner : corners) {
        sum += corner.weight * convert<Real>(x[corner.offset + channel * layout_.image.channel]);
      }
      y[channel * layout_.sample_channel_step] = convert<T>(sum);
    }
  }

  void differentiate(Arguments arguments, std::int64_t position) const {
    const Cell cell = cell_at(arguments, position);
    const T* x = at<T>(arguments[*loops_.image], SamplingWalk::kImage, position);
    const T* dy = at<T>(arguments[loops_.samples], SamplingWalk::kSamples, position);
    Real products[kCorners] = {};
    for (const Corner& corner : corners_of(cell, layout_.image)) {
      for (std::int64_t channel = 0; channel < layout_.channels; ++channel) {
        products[corner.number] += convert<Real>(dy[channel * layout_.sample_channel_step]) *
                                   convert<Real>(x[corner.offset + channel * layout_.image.channel]);
      }
    }
    void* dgrid = arguments[*loops_.grid_gradient].data;
    for (int axis = 0; axis < kAxes; ++axis) {
      const Real gradient = cell.gradient(axis, products, layout_.rule.differentiated);
      if (wide_grid_) {
        static_cast<Real*>(dgrid)[position * kAxes + axis] = gradient;
      } else {
        static_cast<T*>(dgrid)[position * kAxes + axis] = convert<T>(gradient);
      }
    }
  }

  /// Threads share out images and runs of channels, so no two add to one element, and each sum has a fixed order.
  void scatter(Arguments arguments) const {
    constexpr std::int64_t kRun = 32;
    const Argument& result = arguments[*loops_.image_gradient];
    std::memset(result.data, 0, result_bytes_);
    const std::int64_t runs = ceil_div(layout_.channels, kRun);
    const std::int64_t pixels = layout_.pixels_per_image;
    const std::int64_t cost = loops_.walk.count * (layout_.channels + 8) * kCorners;
    parallel_for(images_ * runs, cost, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t part = begin; part < end; ++part) {
        const std::int64_t first = part % runs * kRun;
        for (std::int64_t position = part / runs * pixels; position < (part / runs + 1) * pixels; ++position) {
          const T* dy = at<T>(arguments[loops_.samples], SamplingWalk::kSamples, position);
          Real* dx = at<Real>(result, SamplingWalk::kImageGradient, position);
          for (const Corner& corner : corners_of(cell_at(arguments, position), layout_.image_gradient)) {
            for (std::int64_t channel = first; channel < std::min(first + kRun, layout_.channels); ++channel) {
              dx[corner.offset + channel * layout_.image_gradient.channel] +=
                  corner.weight * convert<Real>(dy[channel * layout_.sample_channel_step]);
            }
          }
        }
      }
    });
  }

  SamplingWalk loops_;
  element::SamplingLayout layout_;
  bool wide_grid_;
  std::int64_t images_;
  std::int64_t result_bytes_;
};

}  // namespace

KernelPtr grid_sample_kernel(const Instruction& instruction) {
  const std::optional<SamplingWalk> loops = SamplingWalk::of(instruction);
  // The two gradients share out their work differently, so the op that gives both is decomposed.
  if (!loops || (loops->image_gradient && loops->grid_gradient)) return nullptr;
  return with_floating_type(instruction.operands[loops->samples].dtype, [&]<class T>(T) {
    return loops->axes == 2 ? make_kernel(instruction.op.name(), 0, Sampler<T, 2>(instruction, *loops))
                            : make_kernel(instruction.op.name(), 0, Sampler<T, 3>(instruction, *loops));
  });
}

}  // namespace reel::cpu
