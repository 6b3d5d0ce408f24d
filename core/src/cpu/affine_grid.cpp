#include "ops/affine_grid.h"

#include "cpu/parallel.h"
#include "cpu/sampling.h"

namespace reel::cpu {
namespace {

using element::convert;

template <class T, int kAxes>
void generate(const ops::AffineGrid& op, std::int64_t images, const T* thetas, T* grid) {
  using Real = Widened<T>;
  const std::int64_t pixels = op.pixels();
  parallel_for(images * pixels, 16 * images * pixels, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t position = begin; position < end; ++position) {
      Real point[kAxes + 1];
      op.lattice.locate(position % pixels, point);
      const T* theta = thetas + position / pixels * kAxes * (kAxes + 1);
      for (int row = 0; row < kAxes; ++row) {
        Real sum = 0;
        for (const Real coordinate : point) sum += convert<Real>(*theta++) * coordinate;
        grid[position * kAxes + row] = convert<T>(sum);
      }
    }
  });
}

template <class T, int kAxes>
void transpose(const ops::AffineGrid& op, std::int64_t images, const T* grid, T* thetas) {
  constexpr int kEntries = kAxes * (kAxes + 1);
  const std::int64_t pixels = op.pixels();
  parallel_for(images, 16 * images * pixels, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t image = begin; image < end; ++image) {
      double sums[kEntries] = {};
      for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
        double point[kAxes + 1];
        op.lattice.locate(pixel, point);
        const T* gradient = grid + (image * pixels + pixel) * kAxes;
        for (int i = 0; i < kEntries; ++i)
          sums[i] += convert<double>(gradient[i / (kAxes + 1)]) * point[i % (kAxes + 1)];
      }
      for (int i = 0; i < kEntries; ++i) thetas[image * kEntries + i] = convert<T>(sums[i]);
    }
  });
}

}  // namespace

KernelPtr affine_grid_kernel(const Instruction& instruction) {
  const ops::AffineGrid op = *instruction.op.as<ops::AffineGrid>();
  const std::int64_t images = instruction.operands[0].shape[0];
  return with_floating_type(instruction.operands[0].dtype, [&]<class T>(T) {
    const auto function = op.transposed != 0 ? (op.axes == 2 ? &transpose<T, 2> : &transpose<T, 3>)
                                             : (op.axes == 2 ? &generate<T, 2> : &generate<T, 3>);
    return make_kernel(op.name(), 0, [=](Arguments arguments, std::byte* /*workspace*/) {
      function(op, images, static_cast<const T*>(arguments[0].data), static_cast<T*>(arguments[1].data));
    });
  });
}

}  // namespace reel::cpu
