#include <png.h>
#include <reel/core/pad.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/untaped.h>
#include <reel/data/image.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/write_file.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace reel::data {
namespace {

/// [N, 3 or 4, H, W]
Tensor as_colour_batch(const char* op, const Tensor& images) {
  if (!images.defined()) fail("{}: got an undefined tensor", op);
  Tensor batch = images;
  while (batch.dim() >= 2 && batch.dim() < 4) batch = batch.unsqueeze(0);
  if (batch.dim() != 4 || batch.numel() == 0 || batch.size(1) == 2 || batch.size(1) > 4) {
    fail("{}: the images are {}, but must be [N, C, H, W], [C, H, W] or [H, W], not empty, with C of 1, 3 or 4", op,
         images.shape());
  }
  if (!is_floating(batch.dtype()) && batch.dtype() != DType::u8) {
    fail("{}: the images are {}, but must be floating or u8", op, batch.dtype());
  }
  return batch.size(1) == 1 ? batch.expand({batch.size(0), 3, batch.size(2), batch.size(3)}) : batch;
}

void check_options(const char* op, const MakeGridOptions& options) {
  if (options.nrow < 1) fail("{}: nrow is {}, but must be positive", op, options.nrow);
  if (options.padding < 0) fail("{}: padding is {}, but must not be negative", op, options.padding);
  if (!options.normalize && (options.value_range || options.scale_each)) {
    fail("{}: value_range and scale_each do nothing without normalize", op);
  }
  if (const auto [low, high] = options.value_range.value_or(std::array{0.0, 1.0});
      !(low < high && std::isfinite(high - low))) {
    fail("{}: value_range is [{}, {}], but must be finite and rise", op, low, high);
  }
}

Tensor normalized(const Tensor& batch, const MakeGridOptions& options) {
  const Tensor x = batch.to(promote(batch.dtype(), DType::f32));
  if (options.value_range) {
    const auto [low, high] = *options.value_range;
    return clamp((x - low) / (high - low), 0, 1);
  }
  const Axes axes = options.scale_each ? Axes{1, 2, 3} : Axes{};
  const Tensor low = amin(x, axes, {.keepdim = true});
  const Tensor range = amax(x, axes, {.keepdim = true}) - low;
  return (x - low) / where(range > 0, range, 1);
}

Tensor grid_of(const char* op, const Tensor& images, const MakeGridOptions& options) {
  check_options(op, options);
  Tensor batch = as_colour_batch(op, images);
  if (options.normalize) batch = normalized(batch, options);
  if (batch.size(0) == 1) return batch[0].clone();

  const std::int64_t columns = std::min(options.nrow, batch.size(0));
  const std::int64_t rows = ceil_div(batch.size(0), columns);
  const std::int64_t gap = options.padding;
  // Each cell holds the gap above its image and to the left of it. Blank cells fill the last row.
  const Tensor cells = pad(batch, {gap, 0, gap, 0, 0, 0, 0, rows * columns - batch.size(0)}, options.pad_value);
  const Tensor sheet = cells.unflatten(0, {rows, columns}).permute({2, 0, 3, 1, 4}).flatten(3, 4).flatten(1, 2);
  return pad(sheet, {0, gap, 0, gap}, options.pad_value);
}

std::vector<std::byte> encode_png(const Tensor& picture) {
  // libpng's own limit, beyond which readers refuse a file.
  constexpr std::int64_t kMaxSide = 1'000'000;
  if (std::max(picture.size(1), picture.size(2)) > kMaxSide || picture.numel() >= (std::int64_t{1} << 31)) {
    fail("save_image: the picture {} is too large: the limits are {} a side and 2 GiB", picture.shape(), kMaxSide);
  }
  const std::vector<std::uint8_t> pixels = picture.permute({1, 2, 0}).to_vector<std::uint8_t>();
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = static_cast<png_uint_32>(picture.size(1));
  png.width = static_cast<png_uint_32>(picture.size(2));
  png.format = picture.size(0) == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<std::byte> file(size);
  if (png_image_write_to_memory(&png, file.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    fail("save_image: cannot encode the picture {}: {}", picture.shape(), static_cast<const char*>(png.message));
  }
  file.resize(size);
  return file;
}

}  // namespace

Tensor make_grid(const Tensor& images, const MakeGridOptions& options) { return grid_of("make_grid", images, options); }

void save_image(const std::string& path, const Tensor& images, const MakeGridOptions& options) {
  if (!path.ends_with(".png") && !path.ends_with(".PNG")) {
    fail("save_image: '{}' must end in .png, the only format that it writes", path);
  }
  const Untaped untaped;
  Tensor picture = grid_of("save_image", images, options).to(Device::cpu);
  if (is_floating(picture.dtype())) {
    if (any(isnan(picture)).item<bool>()) fail("save_image: the images {} for '{}' hold NaN", images.shape(), path);
    picture = (clamp(picture.to(DType::f32), 0, 1) * 255 + 0.5).to(DType::u8);
  }
  io::write_file("save_image", path, encode_png(picture));
}

}  // namespace reel::data
