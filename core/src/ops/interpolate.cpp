#include <reel/core/interpolate.h>
#include <reel/core/pooling.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include <cmath>
#include <utility>

#include "ops/resample.h"

namespace reel {
namespace {

using ops::Resampling;

struct ModeTraits {
  const char* name;
  /// 0 if it takes any.
  int axes;
  Resampling rule;
};

constexpr ModeTraits kModes[] = {{"nearest", 0, Resampling::nearest},  {"nearest_exact", 0, Resampling::nearest_exact},
                                 {"linear", 1, Resampling::linear},    {"bilinear", 2, Resampling::linear},
                                 {"trilinear", 3, Resampling::linear}, {"bicubic", 2, Resampling::cubic},
                                 {"area", 0, Resampling::nearest}};

template <class T>
T along(const OneOrEach<T>& values, int axis) {
  return values[values.size() == 1 ? 0 : axis];
}

void check_options(const Tensor& x, const InterpolateOptions& options, const ModeTraits& mode) {
  const int axes = x.dim() - 2;
  if (axes < 1 || axes > 3) fail("interpolate: input {} must be [N, C] and one to three more dimensions", x.shape());
  if (mode.axes != 0 && mode.axes != axes) {
    fail("interpolate: mode {} needs an input of {} dimensions, but got {}", mode.name, mode.axes + 2, x.shape());
  }
  if (mode.axes == 0 && options.align_corners) {
    fail("interpolate: align_corners is for the linear and cubic modes, but the mode is {}", mode.name);
  }
  if (mode.axes != 0 || options.mode == InterpolateMode::area) require_floating("interpolate", "input", x);
  if (options.size.empty() == options.scale_factor.empty()) {
    fail("interpolate: give one of size and scale_factor, but got {}", options.size.empty() ? "neither" : "both");
  }
  const std::size_t given = options.size.size() + options.scale_factor.size();
  if (given != 1 && std::cmp_not_equal(given, axes)) {
    fail("interpolate: {} has {} values, but input {} needs 1 or {}", options.size.empty() ? "scale_factor" : "size",
         given, x.shape(), axes);
  }
}

Dims output_sizes(const Tensor& x, const InterpolateOptions& options) {
  Dims sizes;
  for (int axis = 0; axis + 2 < x.dim(); ++axis) {
    const std::int64_t input = x.size(axis + 2);
    if (input == 0) fail("interpolate: the images of input {} are empty", x.shape());
    if (options.size.empty()) {
      const double factor = along(options.scale_factor, axis);
      const double size = std::floor(static_cast<double>(input) * factor);
      if (!(size >= 1 && size <= 0x1p56)) {
        fail("interpolate: scale_factor {} turns dimension {} of {} into {} elements, but there must be from 1 to 2^56",
             factor, axis + 2, x.shape(), size);
      }
      sizes.push_back(static_cast<std::int64_t>(size));
    } else {
      sizes.push_back(along(options.size, axis));
      if (sizes.back() < 1) fail("interpolate: the size is {}, but must be positive", sizes.back());
    }
  }
  return sizes;
}

Tensor area_means(const Tensor& x, const Dims& sizes) {
  if (sizes.size() == 1) return adaptive_avg_pool2d(x.unsqueeze(2), {1, sizes[0]}).squeeze(2);
  if (sizes.size() == 2) return adaptive_avg_pool2d(x, {sizes[0], sizes[1]});
  fail("interpolate: no area mode for volumes");
}

}  // namespace

Tensor interpolate(const Tensor& x, const InterpolateOptions& options) {
  const ModeTraits& mode = kModes[static_cast<std::size_t>(options.mode)];
  check_options(x, options, mode);
  const Dims sizes = output_sizes(x, options);
  if (options.mode == InterpolateMode::area) return area_means(x, sizes);

  ops::Resample op{mode.rule, static_cast<std::uint8_t>(options.align_corners)};
  for (int axis = 0; axis + 2 < x.dim(); ++axis) {
    if (sizes[axis] == x.size(axis + 2)) continue;
    const auto input = static_cast<double>(x.size(axis + 2));
    const auto output = static_cast<double>(sizes[axis]);
    double scale = options.size.empty() ? 1 / along(options.scale_factor, axis) : input / output;
    if (options.align_corners) scale = output > 1 ? (input - 1) / (output - 1) : 0;
    op.add(axis + 2, {.size = sizes[axis], .scale = scale});
  }
  return op.count == 0 ? x.clone() : call(op, x);
}

}  // namespace reel
