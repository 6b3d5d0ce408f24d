#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace reel::data {

/// A file of CIFAR-10's binary version. It has no header, only records: a label, then the red, green and blue planes
/// of an image.
class Cifar10File {
 public:
  static constexpr std::int64_t kChannels = 3;
  static constexpr std::int64_t kSide = 32;
  static constexpr std::int64_t kImageBytes = kChannels * kSide * kSide;
  /// The number of images in each published file, and the most that a file may hold.
  static constexpr std::int64_t kFullSize = 10'000;

  /// Checks that the file's length is that of a whole number of records.
  explicit Cifar10File(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The number of images.
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Fills in `size()` labels, and as many images with their channels innermost.
  void read(std::span<std::uint8_t> pixels, std::span<std::uint8_t> labels) const;

 private:
  std::string path_;
  std::int64_t size_ = 0;
};

}  // namespace reel::data
