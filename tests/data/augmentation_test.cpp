#include <reel/data.h>

#include <map>
#include <set>

#include "support/testing.h"

namespace reel::testing {
namespace {

using Image = std::vector<float>;

/// No two pixels are alike and none is black, so a result shows how it was made. The targets number the images.
data::Dataset distinct_images(const Shape& shape) {
  const std::int64_t count = shape[0] * shape[1] * shape[2] * shape[3];
  return {arange(1, count + 1, 1, {.dtype = DType::f32, .device = Device::cpu}).view(shape), arange(shape[0])};
}

struct Window {
  std::int64_t top, left;
  Size2 size;
  bool mirrored;
};

Image cut_out(const Image& image, const Shape& shape, const Window& window) {
  Image result;
  for (std::int64_t c = 0; c < shape[0]; ++c) {
    for (std::int64_t y = window.top; y < window.top + window.size.h; ++y) {
      for (std::int64_t j = 0; j < window.size.w; ++j) {
        const std::int64_t x = window.left + (window.mirrored ? window.size.w - 1 - j : j);
        const bool inside = y >= 0 && y < shape[1] && x >= 0 && x < shape[2];
        result.push_back(inside ? image[(c * shape[1] + y) * shape[2] + x] : 0);
      }
    }
  }
  return result;
}

/// All that torchvision's RandomCrop and RandomHorizontalFlip can make of `image`, each with a number of its own.
std::map<Image, std::size_t> outcomes(const Tensor& image, const data::LoaderOptions& options) {
  const Size2 padding = options.crop.padding;
  const Size2 size = options.crop.size.value_or(Size2{image.size(1), image.size(2)});
  const Image values = image.to_vector<float>();
  std::map<Image, std::size_t> all;
  for (std::int64_t top = -padding.h; top + size.h <= image.size(1) + padding.h; ++top) {
    for (std::int64_t left = -padding.w; left + size.w <= image.size(2) + padding.w; ++left) {
      for (const bool mirrored : {false, options.flip}) {
        all.emplace(cut_out(values, image.shape(), {top, left, size, mirrored}), all.size());
      }
    }
  }
  return all;
}

std::vector<Image> next_epoch(data::Loader& loader) {
  std::vector<Image> all;
  for (auto [images, labels] : loader) {
    for (std::int64_t i = 0; i < images.size(0); ++i) all.push_back(images[i].to_vector<float>());
  }
  return all;
}

/// Every result is an outcome for the image that its target names, and each outcome turns up about equally often.
void check_against_reference(std::int64_t channels, data::LoaderOptions options) {
  constexpr std::int64_t kSamples = 50;
  constexpr int kEpochs = 30;
  options.batch_size = 32;
  options.shuffle = true;
  const data::Dataset set = distinct_images({kSamples, channels, 4, 5});
  std::vector<std::map<Image, std::size_t>> possible;
  possible.reserve(kSamples);
  for (std::int64_t i = 0; i < kSamples; ++i) possible.push_back(outcomes(set.inputs()[i], options));

  data::Loader loader{set, options};
  std::vector<int> seen(possible.front().size());
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    for (auto [images, labels] : loader) {
      CHECK(images.is_channels_last());
      const Tensor on_host = images.to(Device::cpu);
      const auto samples = labels.to_vector<std::int64_t>();
      for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
        const auto outcome = possible[samples[i]].find(on_host[i].to_vector<float>());
        REQUIRE(outcome != possible[samples[i]].end());
        ++seen[outcome->second];
      }
    }
  }
  const double expected = double{kSamples * kEpochs} / static_cast<double>(seen.size());
  for (const int count : seen) CHECK((count - expected) * (count - expected) < 20 * expected);  // 4.5 deviations.
}

DEVICE_TEST("crops and flips equal a reference on the host, and are uniform") {
  check_against_reference(3, {.crop = {.padding = 1}, .flip = true});
  check_against_reference(1, {.crop = {.padding = {2, 1}}});
  check_against_reference(2, {.flip = true});
  check_against_reference(3, {.crop = {.size = 3}, .flip = true});
  check_against_reference(1, {.crop = {.size = Size2{6, 4}, .padding = 1}, .flip = true});
  check_against_reference(2, {.crop = {.size = 1}, .flip = true});
}

DEVICE_TEST("the border is black before normalization, and changes no dtype") {
  const data::LoaderOptions options{.crop = {.size = 3, .padding = 1}};
  const Tensor centre = tensor({0, 0, 0, 0, 1, 0, 0, 0, 0}).view({1, 1, 3, 3});
  const data::Dataset white{full({1, 1, 1, 1}, 255, {.dtype = DType::u8}),
                            zeros({1}),
                            {.normalization = data::Normalization{.mean = {0.5}, .deviation = {0.25}}}};
  CHECK_CLOSE((*data::Loader{white, options}.begin()).inputs, centre * 4.0 - 2.0);

  for (const DType dtype : {DType::u8, DType::boolean, DType::bf16, DType::f64}) {
    const Tensor images = (*data::Loader{{ones({1, 1, 1, 1}, {.dtype = dtype}), zeros({1})}, options}.begin()).inputs;
    CHECK(images.dtype() == dtype);
    CHECK_SAME(images, centre);
  }
}

DEVICE_TEST("augmentations differ by sample and by epoch, and repeat by seed") {
  const data::Dataset equal_images{distinct_images({1, 1, 64, 64}).inputs().expand({8, 1, 64, 64}), zeros({8})};
  data::LoaderOptions options{.batch_size = 4, .seed = 7, .crop = {.size = 2}, .flip = true};
  data::Loader loader{equal_images, options};
  const std::vector<Image> first = next_epoch(loader);
  const std::vector<Image> second = next_epoch(loader);
  std::set<Image> different(first.begin(), first.end());
  different.insert(second.begin(), second.end());
  CHECK(different.size() == 16);

  options.batch_size = 3;
  options.device = Device::cpu;
  data::Loader again{equal_images, options};
  CHECK(next_epoch(again) == first);
  CHECK(next_epoch(again) == second);
}

DEVICE_TEST("an empty set of images gives no batches") {
  data::Loader loader{{zeros({0, 3, 4, 4}), zeros({0})}, {.shuffle = true, .crop = {.padding = 1}, .flip = true}};
  CHECK(next_epoch(loader).empty());
}

TEST_CASE("a loader refuses an augmentation that does not fit") {
  const data::Dataset images = distinct_images({2, 1, 4, 5});
  CHECK_ERROR(data::Loader({zeros({2, 20}), zeros({2})}, {.flip = true}), "needs images [N, C, H, W]");
  CHECK_ERROR(data::Loader(images, {.crop = {.size = 7, .padding = 1}}), "is 7x7, but must be from 1x1 to 6x7");
  CHECK_ERROR(data::Loader(images, {.crop = {.size = 0}}), "size is 0x0");
  CHECK_ERROR(data::Loader(images, {.crop = {.padding = {1, -1}}}), "padding is 1x-1");
  CHECK_ERROR(data::Loader(images, {.crop = {.padding = INT64_MAX}}), "must be from 0 to 65536");
}

}  // namespace
}  // namespace reel::testing
