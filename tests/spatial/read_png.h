#pragma once

#include <png.h>
#include <reel/core/creation.h>
#include <reel/core/error.h>

#include <string>
#include <vector>

namespace reel::testing {

/// u8 [C, H, W] on the CPU, with the channels that the file has.
inline Tensor read_png(const std::string& path) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_file(&png, path.c_str()) == 0) throw Error(path + ": " + png.message);
  std::vector<std::uint8_t> pixels(PNG_IMAGE_SIZE(png));
  if (png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr) == 0) throw Error(path + ": " + png.message);
  return tensor(pixels, {.device = Device::cpu}).view({png.height, png.width, -1}).permute({2, 0, 1});
}

}  // namespace reel::testing
