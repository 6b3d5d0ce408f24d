#include "ops/conv_geometry.h"

#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

namespace reel::ops {

ConvGeometry::ConvGeometry(const char* op, const Shape& shape, const Extents& kernel, const ConvOptions& options)
    : window_(conv_window(op, kernel.size(), PerAxis(kernel), options)),
      image_(extents_of(shape, kernel.size())),
      mode_(options.padding_mode) {
  const Extents after = options.padding.is_same()
                            ? pad_to_same(op)
                            : checked_extents(op, "padding", options.padding.after(), window_.rank, 0);
  count_ = window_.count(op, shape, after);
  for (std::size_t i = 0; i < window_.rank; ++i) {
    const std::int64_t most = mode_ == PadMode::reflect ? image_[i] - 1 : image_[i];
    const std::int64_t widest = std::max<std::int64_t>(window_.axes[i].padding, after[i]);
    if ((mode_ == PadMode::reflect || mode_ == PadMode::circular) && widest > most) {
      fail("{}: the padding is {} in dimension {} of input {}, but this padding_mode allows at most {}", op, widest,
           shape.size() - window_.rank + i, shape, most);
    }
  }
  split_padding(after);
}

ConvGeometry::ConvGeometry(const char* op, const Shape& shape, const Extents& kernel,
                           const ConvTransposeOptions& options)
    : window_(conv_window(op, kernel.size(), PerAxis(kernel), options)),
      image_(transposed_size(op, shape, window_, options.padding)),
      count_(extents_of(shape, kernel.size())) {
  Extents after = checked_extents(op, "padding", options.padding.after(), window_.rank, 0);
  const Extents extra = checked_extents(op, "output_padding", options.output_padding, window_.rank, 0);
  for (std::size_t i = 0; i < window_.rank; ++i) {
    after[i] -= extra[i];
    image_[i] += extra[i];
  }
  if (std::ranges::min(image_) < 1) {
    fail("{}: padding {} leaves an output of size {} for input {}", op, Dims(window_.all(&Window::Axis::padding)),
         Dims(image_), shape);
  }
  split_padding(options.padding.is_same() ? pad_to_same(op) : after);
}

Extents ConvGeometry::pad_to_same(const char* op) {
  Extents after;
  for (std::size_t i = 0; i < window_.rank; ++i) {
    Window::Axis& axis = window_.axes[i];
    const std::int64_t total = std::max<std::int64_t>(axis.span(ceil_div(image_[i], axis.stride)) - image_[i], 0);
    axis.padding = static_cast<std::int32_t>(total / 2);
    after.push_back(total - total / 2);
  }
  return checked_extents(op, "padding", PerAxis(after), window_.rank, 0);
}

void ConvGeometry::split_padding(const Extents& after) {
  for (std::size_t i = window_.rank; i-- > 0;) {
    Window::Axis& axis = window_.axes[i];
    const std::int64_t before = axis.padding;
    // Padding that no window reaches makes no difference.
    const std::int64_t unread = image_[i] + 2 * before - axis.span(count_[i]);
    if (mode_ == PadMode::constant && unread >= 0 && unread < axis.stride) {
      border_.push_back(0);
      border_.push_back(0);
      continue;
    }
    axis.padding = mode_ == PadMode::constant ? std::clamp<std::int64_t>(after[i], 0, before) : 0;
    for (const std::int64_t side : {before, after[i]}) {
      border_.push_back(side - axis.padding);
      image_[i] += side - axis.padding;
    }
  }
  if (std::ranges::all_of(border_, [](std::int64_t amount) { return amount == 0; })) border_ = {};
}

Tensor ConvGeometry::with_border(const Tensor& x) const {
  return (border_.empty() ? x : pad(x, border_, PadOptions{.mode = mode_})).channels_last();
}

Tensor ConvGeometry::without_border(const Tensor& x) const {
  Dims amounts = border_;
  for (std::int64_t& amount : amounts) amount = -amount;
  return amounts.empty() ? x : pad(x, amounts).channels_last();
}

}  // namespace reel::ops
