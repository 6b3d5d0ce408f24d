#include "ops/windows.h"

#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "ops/pad.h"

namespace reel::ops {
namespace {

Size2 reach_of(const Window& window) {
  return {window.dilation.h * (window.kernel.h - 1) + 1, window.dilation.w * (window.kernel.w - 1) + 1};
}

std::int64_t count_along(std::int64_t size, std::int64_t reach, std::int64_t stride, std::int64_t padding, bool ceil) {
  const std::int64_t room = size + 2 * padding - reach + (ceil ? stride - 1 : 0);
  if (room < 0) return 0;
  const std::int64_t last = room / stride;
  return ceil && last * stride >= size + padding ? last : last + 1;
}

/// The image with its padding before it, and as much after it as the windows reach.
Size2 padded_size(const Window& window, Size2 image, Size2 count) {
  const Size2 reach = reach_of(window);
  return {std::max(window.padding.h + image.h, (count.h - 1) * window.stride.h + reach.h),
          std::max(window.padding.w + image.w, (count.w - 1) * window.stride.w + reach.w)};
}

// These two work on images that are padded already.
struct Unfold {
  Window window;
  Size2 count;

  static const char* name() { return "unfold"; }
  [[nodiscard]] Tensor evaluate(const Tensor& x) const {
    const Strides& step = x.strides();
    return make_view(x, {x.size(0), x.size(1), count.h, count.w, window.kernel.h, window.kernel.w},
                     {step[0], step[1], step[2] * window.stride.h, step[3] * window.stride.w,
                      step[2] * window.dilation.h, step[3] * window.dilation.w});
  }
  void vjp(Backward& pass) const;
};

struct Fold {
  Window window;
  Size2 image;

  static const char* name() { return "fold"; }

  [[nodiscard]] ResultSpecs infer(Inputs inputs) const {
    const TensorSpec& x = inputs[0].spec();
    return {dense_spec({x.shape[0], x.shape[1], image.h, image.w}, x.dtype, x.device, DimOrder::channels_last(4))};
  }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const Tensor& windows = inputs[0];
    const bool overlap = window.overlaps();
    TensorSpec spec = infer(inputs)[0];
    if (overlap) spec.dtype = widened(spec.dtype);
    const Tensor sums = new_tensor(spec).zero_();
    const Tensor places = call(Unfold{window, {windows.size(2), windows.size(3)}}, sums);
    if (!overlap) {
      places.copy_(windows);
      return {sums};
    }
    // One position in the window at a time, since those never collide.
    for (std::int64_t row = 0; row < window.kernel.h; ++row) {
      for (std::int64_t column = 0; column < window.kernel.w; ++column) {
        places.select(4, row).select(4, column).add_(windows.select(4, row).select(4, column));
      }
    }
    return {sums};
  }

  void vjp(Backward& pass) const {
    const Shape& windows = pass.input_spec(0).shape;
    pass.give(0, call(Unfold{window, {windows[2], windows[3]}}, pass.gradient(0)));
  }
};

void Unfold::vjp(Backward& pass) const {
  pass.give(0, call(Fold{window, image_size(pass.input_spec(0).shape)}, pass.gradient(0)));
}

}  // namespace

Size2 Window::count(Size2 image, bool ceil_mode) const {
  const Size2 reach = reach_of(*this);
  return {count_along(image.h, reach.h, stride.h, padding.h, ceil_mode),
          count_along(image.w, reach.w, stride.w, padding.w, ceil_mode)};
}

bool Window::overlaps() const { return reach_of(*this).h > stride.h || reach_of(*this).w > stride.w; }

void Window::check(const char* op, const Shape& shape, bool ceil_mode) const {
  constexpr std::int64_t kLimit = 1 << 30;
  const auto require = [&](const char* what, Size2 size, std::int64_t least) {
    if (std::min(size.h, size.w) >= least && std::max(size.h, size.w) <= kLimit) return;
    fail("{}: {} is [{}, {}], but must be from {} to 2^30", op, what, size.h, size.w, least);
  };
  require("the kernel", kernel, 1);
  require("the stride", stride, 1);
  require("the padding", padding, 0);
  require("the dilation", dilation, 1);
  const Size2 image = image_size(shape);
  const Size2 windows = count(image, ceil_mode);
  if (windows.h == 0 || windows.w == 0 || image.h == 0 || image.w == 0) {
    fail("{}: input {} with padding [{}, {}] is smaller than the kernel, which spans [{}, {}]", op, shape, padding.h,
         padding.w, reach_of(*this).h, reach_of(*this).w);
  }
}

Tensor as_image_batch(const char* op, const Tensor& x) {
  require_floating(op, "input", x);
  if (x.dim() != 3 && x.dim() != 4) fail("{}: input {} must be [N, C, H, W] or [C, H, W]", op, x.shape());
  return (x.dim() == 3 ? x.unsqueeze(0) : x).channels_last();
}

Tensor unfold(const Tensor& x, const Window& window, Size2 count, Scalar fill) {
  const Size2 image = image_size(x.shape());
  const Size2 padded = padded_size(window, image, count);
  if (padded == image) return call(Unfold{window, count}, x);
  return call(Unfold{window, count},
              pad(x, {2, window.padding.h, 1, padded.h}, {3, window.padding.w, 1, padded.w}, fill));
}

Tensor fold(const Tensor& windows, const Window& window, Size2 image) {
  const Size2 padded = padded_size(window, image, {windows.size(2), windows.size(3)});
  return call(Fold{window, padded}, windows).narrow(2, window.padding.h, image.h).narrow(3, window.padding.w, image.w);
}

}  // namespace reel::ops
