#include "augmentation.h"

#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/internal/fail.h>

#include <algorithm>

namespace reel::data {
namespace {

constexpr std::int64_t kMaxPadding = 65'536;

Size2 crop_size(const RandomCrop& crop, const Shape& images) { return crop.size.value_or(Size2{images[2], images[3]}); }

/// For each of `count` samples, the coordinates along one axis of a window of `size` at a random place.
/// The image spans 0 to `extent`, and the border lies beyond both ends.
Tensor random_windows(std::int64_t count, std::int64_t extent, std::int64_t padding, std::int64_t size,
                      const RandomOptions& random) {
  return randint(-padding, extent + padding - size + 1, {count, 1}, random) + arange(size, {.device = random.device});
}

Tensor flip_at_random(const Tensor& windows, const RandomOptions& random) {
  const Tensor mirrored = windows.narrow(1, 0, 1) + windows.narrow(1, windows.size(1) - 1, 1) - windows;
  return where(randint(2, {windows.size(0), 1}, random) == 1, mirrored, windows);
}

Tensor inside(const Tensor& coordinates, std::int64_t extent) {
  return logical_and(coordinates >= 0, coordinates < extent);
}

}  // namespace

bool augments(const LoaderOptions& options) {
  return options.flip || options.crop.size || options.crop.padding != Size2{0};
}

void check_augmentation(const LoaderOptions& options, const Shape& inputs) {
  if (inputs.size() != 4 || inputs[2] == 0 || inputs[3] == 0) {
    fail("Loader: a crop or a flip needs images [N, C, H, W], but the inputs are {}", inputs);
  }
  const Size2 padding = options.crop.padding;
  if (std::min(padding.h, padding.w) < 0 || std::max(padding.h, padding.w) > kMaxPadding) {
    fail("Loader: the crop's padding is {}x{}, but must be from 0 to {}", padding.h, padding.w, kMaxPadding);
  }
  const Size2 size = crop_size(options.crop, inputs);
  const Size2 padded{inputs[2] + 2 * padding.h, inputs[3] + 2 * padding.w};
  if (size.h < 1 || size.w < 1 || size.h > padded.h || size.w > padded.w) {
    fail("Loader: the crop's size is {}x{}, but must be from 1x1 to {}x{}, the size of images {} with their padding",
         size.h, size.w, padded.h, padded.w, inputs);
  }
}

Augmentation::Augmentation(const Tensor& images, const Tensor& order, const LoaderOptions& options,
                           Generator& generator)
    : has_border_(options.crop.padding != Size2{0}) {
  const std::int64_t count = images.size(0);
  const std::int64_t height = images.size(2);
  const std::int64_t width = images.size(3);
  const Size2 size = crop_size(options.crop, images.shape());
  const RandomOptions random{.device = images.device(), .generator = &generator};

  const Tensor y = random_windows(count, height, options.crop.padding.h, size.h, random);
  Tensor x = random_windows(count, width, options.crop.padding.w, size.w, random);
  if (options.flip) x = flip_at_random(x, random);

  pixels_ = images.permute({0, 2, 3, 1}).view({count * height * width, images.size(1)});
  // So far below zero that the sum of a row and a column is negative if either lies in the border.
  const std::int64_t border = -pixels_.size(0);
  rows_ = where(inside(y, height), (order.unsqueeze(1) * height + y) * width, border).unsqueeze(2);
  columns_ = where(inside(x, width), x, border).unsqueeze(1);
}

Tensor Augmentation::images(std::int64_t start, std::int64_t count) const {
  const Tensor places = (rows_.narrow(0, start, count) + columns_.narrow(0, start, count)).flatten();
  Tensor pixels = index_select(pixels_, 0, has_border_ ? maximum(places, 0) : places);
  // `false` is the one zero that promotes no dtype.
  if (has_border_) pixels = where(places.unsqueeze(1) >= 0, pixels, false);
  return pixels.reshape({count, rows_.size(1), columns_.size(2), pixels_.size(1)}).permute({0, 3, 1, 2});
}

}  // namespace reel::data
