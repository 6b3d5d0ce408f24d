#include <reel/data/image.h>

#include <cmath>
#include <filesystem>

#include "spatial/read_png.h"
#include "support/testing.h"

namespace reel::testing {
namespace {

using data::make_grid;
using data::save_image;

DEVICE_TEST("a grid lays its images out in rows, with gaps, and fills its last row") {
  const Tensor images = arange(1, 7).to(DType::f32).view({3, 1, 1, 2});
  const Tensor expected = tensor({{9, 9, 9, 9, 9, 9, 9},
                                  {9, 1, 2, 9, 3, 4, 9},
                                  {9, 9, 9, 9, 9, 9, 9},
                                  {9, 5, 6, 9, 9, 9, 9},
                                  {9, 9, 9, 9, 9, 9, 9}});
  CHECK_SAME(make_grid(images, {.nrow = 2, .padding = 1, .pad_value = 9}), expected.expand({3, 5, 7}));
  CHECK(make_grid(images).shape() == Shape{3, 5, 14});
  CHECK(make_grid(images[0]).shape() == Shape{3, 1, 2});
}

DEVICE_TEST("a grid normalizes by a range, by all its images or by each") {
  const auto row = [](data::MakeGridOptions options) {
    options.padding = 0;
    return make_grid(tensor({{-1., 1.}, {3., 3.}}).view({2, 1, 1, 2}), options)[0][0];
  };
  CHECK_SAME(row({.normalize = true}), tensor({0., 0.5, 1., 1.}));
  CHECK_SAME(row({.normalize = true, .value_range = {{0, 4}}}), tensor({0., 0.25, 0.75, 0.75}));
  CHECK_SAME(row({.normalize = true, .scale_each = true}), tensor({0., 1., 0., 0.}));
}

DEVICE_TEST("a saved image reads back, rounded and clamped") {
  const TempDir dir;
  for (const std::int64_t channels : {3, 4}) {
    const Tensor bytes = randint(256, {5, channels, 6, 7}).to(DType::u8).channels_last();
    save_image(dir / "bytes.png", bytes, {.nrow = 3});
    CHECK_SAME(read_png(dir / "bytes.png"), make_grid(bytes, {.nrow = 3}));
  }
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16}) {
    save_image(dir / "grey.png", tensor<double>({{-1, 0, 0.25, 0.75, 1, INFINITY}}, {.dtype = dtype}));
    CHECK_SAME(read_png(dir / "grey.png"), tensor({0, 0, 64, 191, 255, 255}).expand({3, 1, 6}));
  }
}

TEST_CASE("an image that cannot be saved is an error that says why, and leaves the old file") {
  const TempDir dir;
  const std::string path = dir / "a.png";
  const Tensor image = ones({2, 2});
  save_image(path, image);
  CHECK_ERROR(save_image(path, image * NAN), "hold NaN");
  CHECK_ERROR(save_image(path, ones({2, 5, 5})), "save_image: the images are [2, 5, 5], but must be");
  CHECK_ERROR(save_image(path, ones({0, 3, 5, 5})), "not empty");
  CHECK_ERROR(save_image(path, image.to(DType::i64)), "are i64, but must be floating or u8");
  CHECK_ERROR(save_image(path, ones({1, 1'000'001}, {.dtype = DType::u8})), "too large");
  CHECK_ERROR(save_image(dir / "a.jpg", image), "a.jpg' must end in .png");
  CHECK_ERROR(save_image(dir / "missing/a.png", image), "save_image: cannot write '" + dir / "missing/a.png': No such");
  CHECK_SAME(read_png(path), full({3, 2, 2}, 255));
  CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 1);

  CHECK_ERROR(make_grid(image, {.nrow = 0}), "make_grid: nrow is 0");
  CHECK_ERROR(make_grid(image, {.padding = -1}), "padding is -1");
  CHECK_ERROR(make_grid(image, {.value_range = {{0, 1}}}), "without normalize");
  CHECK_ERROR(make_grid(image, {.normalize = true, .value_range = {{1, 1}}}), "value_range is [1, 1]");
}

}  // namespace
}  // namespace reel::testing
