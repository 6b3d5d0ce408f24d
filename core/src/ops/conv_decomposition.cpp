#include <reel/core/matmul.h>
#include <reel/internal/apply.h>
#include <reel/internal/layout.h>

#include <algorithm>

#include "ops/conv.h"
#include "ops/windows.h"

// Convolution as matrix products. For each group, an output pixel's window is a row of "patches", [G, pixels, taps];
// the filters are [G, K / G, taps]; and the output is [G, pixels, K / G].
namespace reel::ops {
namespace {

/// The batch goes in chunks whose patches stay in a CPU's last-level cache.
constexpr std::int64_t kPatchElements = 1 << 21;

struct Geometry {
  Window window;
  Size2 count;
  std::int64_t groups;

  [[nodiscard]] Tensor patches(const Tensor& x) const {
    const Tensor windows = unfold(x, window, count).unflatten(1, {groups, -1});
    return windows.permute({1, 0, 3, 4, 5, 6, 2}).reshape({groups, x.size(0) * count.h * count.w, -1});
  }

  [[nodiscard]] Tensor image_from(const Tensor& patches, const Shape& x) const {
    const Tensor windows =
        patches.view({groups, -1, count.h, count.w, window.kernel.h, window.kernel.w, x[1] / groups});
    return fold(windows.permute({1, 0, 6, 2, 3, 4, 5}).flatten(1, 2), window, image_size(x));
  }

  // Both are views, since the operands are channels-last.
  [[nodiscard]] Tensor filters(const Tensor& w) const {
    return w.permute({0, 2, 3, 1}).view({groups, w.size(0) / groups, -1});
  }
  [[nodiscard]] Tensor pixels(const Tensor& y) const {
    return y.permute({0, 2, 3, 1}).view({-1, groups, y.size(1) / groups}).transpose(0, 1);
  }
};

}  // namespace

Results Conv::decompose(Inputs inputs, Inputs /*targets*/) const {
  const DType wide = widened(inputs[0].dtype());
  TensorSpec spec = infer(inputs)[0];
  spec.dtype = wide;
  const std::array operands{inputs[0].to(wide), inputs[1].to(wide), new_tensor(spec)};
  const Tensor& x = operands[roles().x];
  const Tensor& w = operands[roles().w];
  const Tensor& y = operands[roles().y];
  const Geometry geometry{{image_size(w.shape()), options.stride, options.padding, options.dilation},
                          image_size(y.shape()),
                          options.groups};

  if (form == Form::weight_gradient) w.zero_();
  const Tensor filters = geometry.filters(w);
  const std::int64_t per_image = y.size(2) * y.size(3) * x.size(1) * w.size(2) * w.size(3);
  const std::int64_t chunk = std::max<std::int64_t>(kPatchElements / per_image, 1);
  for (std::int64_t first = 0; first < x.size(0); first += chunk) {
    const Tensor images = x.slice(0, first, first + chunk);
    const Tensor pixels = geometry.pixels(y.slice(0, first, first + chunk));
    switch (form) {
      case Form::forward: pixels.copy_(matmul(geometry.patches(images), filters.transpose(1, 2))); break;
      case Form::input_gradient: images.copy_(geometry.image_from(matmul(pixels, filters), x.shape())); break;
      case Form::weight_gradient: filters.add_(matmul(pixels.transpose(1, 2), geometry.patches(images))); break;
    }
  }
  return {operands[2]};
}

}  // namespace reel::ops
