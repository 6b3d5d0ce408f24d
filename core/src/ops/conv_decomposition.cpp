#include <reel/core/matmul.h>
#include <reel/internal/apply.h>
#include <reel/internal/layout.h>

#include <algorithm>

#include "ops/conv_ways.h"
#include "ops/unfold.h"

// Convolution as matrix products. For each group, an output pixel's window is a row of "patches", [G, pixels, taps];
// the filters are [G, K / G, taps]; and the output is [G, pixels, K / G].
namespace reel::ops {
namespace {

/// The batch goes in chunks whose patches stay in a CPU's last-level cache.
constexpr std::int64_t kCpuPatchElements = 1 << 21;

/// [N, C, ...] as [N, ..., C].
Tensor channels_at_end(const Tensor& x) {
  Dims dims{0};
  for (int dim = 2; dim < x.dim(); ++dim) dims.push_back(dim);
  dims.push_back(1);
  return x.permute(dims);
}

/// [N, ..., C] as [N, C, ...].
Tensor channels_second(const Tensor& x) {
  Dims dims{0, x.dim() - 1};
  for (int dim = 1; dim + 1 < x.dim(); ++dim) dims.push_back(dim);
  return x.permute(dims);
}

struct Matrices {
  Window window;
  Extents count;
  std::int64_t groups;

  /// [G, N, ..., C / G]
  [[nodiscard]] Tensor grouped(const Tensor& x) const {
    Dims dims{1, 0};
    for (int dim = 3; dim <= x.dim(); ++dim) dims.push_back(dim);
    dims.push_back(2);
    return x.unflatten(1, {groups, -1}).permute(dims);
  }

  [[nodiscard]] Tensor patches(const Tensor& x) const {
    const Tensor images = channels_second(grouped(x).contiguous().flatten(0, 1));
    return channels_at_end(call(Unfold{window, Unfold::Order::by_window, count}, images))
        .view({groups, x.size(0) * numel(Shape(count)), -1});
  }

  void fold_into(const Tensor& x, const Tensor& patches) const {
    Shape shape = joined(joined({groups * x.size(0)}, count), window.all(&Window::Axis::kernel));
    shape.push_back(x.size(1) / groups);
    const Fold op{.window = window, .image = extents_of(x.shape(), window.rank)};
    grouped(x).copy_(channels_at_end(call(op, channels_second(patches.reshape(shape)))).unflatten(0, {groups, -1}));
  }

  // Both are views, since the operands are channels-last.
  [[nodiscard]] Tensor filters(const Tensor& w) const {
    return channels_at_end(w).view({groups, w.size(0) / groups, -1});
  }
  [[nodiscard]] Tensor pixels(const Tensor& y) const {
    return channels_at_end(y).view({-1, groups, y.size(1) / groups}).transpose(0, 1);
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
  const Matrices as{window, extents_of(y.shape(), window.rank), groups};

  if (form == Form::weight_gradient) w.zero_();
  const Tensor filters = as.filters(w);
  const std::int64_t per_image = numel(Shape(as.count)) * groups * filters.size(2);
  const std::int64_t budget = x.device() == Device::cpu ? kCpuPatchElements : kGpuPatchElements;
  const std::int64_t chunk = std::max<std::int64_t>(budget / per_image, 1);
  for (std::int64_t first = 0; first < x.size(0); first += chunk) {
    const Tensor images = x.slice(0, first, first + chunk);
    const Tensor pixels = as.pixels(y.slice(0, first, first + chunk));
    switch (form) {
      case Form::forward: pixels.copy_(matmul(as.patches(images), filters.transpose(1, 2))); break;
      case Form::weight_gradient: filters.add_(matmul(pixels.transpose(1, 2), as.patches(images))); break;
      case Form::input_gradient:
      case Form::transposed: as.fold_into(images, matmul(pixels, filters)); break;
    }
  }
  return {operands[2]};
}

Tensor OneProduct::run(const Conv& conv, Inputs inputs) {
  const std::array operands{inputs[0], inputs[1], new_tensor(conv.infer(inputs)[0])};
  const Tensor& x = operands[conv.roles().x];
  const Tensor& y = operands[conv.roles().y];
  const Matrices as{conv.window, extents_of(y.shape(), conv.window.rank), 1};
  const Tensor filters = as.filters(operands[conv.roles().w])[0];
  const Tensor pixels = as.pixels(y)[0];
  const auto patches = [&] { return (conv.is_pointwise() ? as.pixels(x) : as.patches(x))[0]; };
  const auto shaped = [&](const Tensor& matrix) {
    return channels_second(matrix.view(channels_at_end(operands[2]).shape()));
  };
  if (conv.form == Conv::Form::forward) return shaped(matmul(patches(), filters.t()));
  if (conv.form == Conv::Form::weight_gradient) return shaped(matmul(pixels.t(), patches()));
  if (conv.is_pointwise()) return shaped(matmul(pixels, filters));
  as.fold_into(x, matmul(pixels, filters));
  return x;
}

}  // namespace reel::ops
