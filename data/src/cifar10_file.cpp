#include "cifar10_file.h"

#include <reel/internal/fail.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

namespace reel::data {
namespace {

constexpr std::int64_t kRecordBytes = 1 + Cifar10File::kImageBytes;
constexpr std::int64_t kPlaneBytes = Cifar10File::kSide * Cifar10File::kSide;

void interleave(const std::uint8_t* planes, std::uint8_t* pixels) {
  for (std::int64_t i = 0; i < kPlaneBytes; ++i) {
    pixels[3 * i] = planes[i];
    pixels[3 * i + 1] = planes[kPlaneBytes + i];
    pixels[3 * i + 2] = planes[2 * kPlaneBytes + i];
  }
}

}  // namespace

Cifar10File::Cifar10File(std::string path) : path_(std::move(path)) {
  std::error_code error;
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(path_, error));
  if (error) fail("cifar10: cannot open {}: {}", path_, error.message());
  if (bytes == 0) fail("cifar10: {} is empty", path_);
  if (bytes > kFullSize * kRecordBytes) {
    fail("cifar10: {} is too long, or not of the binary version: it has {} bytes, and a full file has {}", path_, bytes,
         kFullSize * kRecordBytes);
  }
  if (bytes % kRecordBytes != 0) {
    fail("cifar10: {} is truncated, or not of the binary version: its {} bytes do not divide into records of {}", path_,
         bytes, kRecordBytes);
  }
  size_ = bytes / kRecordBytes;
}

void Cifar10File::read(std::span<std::uint8_t> pixels, std::span<std::uint8_t> labels) const {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path_.c_str(), "rbe"), std::fclose};
  if (!file) fail("cifar10: cannot open {}: {}", path_, std::generic_category().message(errno));
  std::array<std::uint8_t, kRecordBytes> record{};
  for (std::int64_t i = 0; i < size_; ++i) {
    if (std::fread(record.data(), record.size(), 1, file.get()) != 1) {
      fail("cifar10: cannot read image {} of {}: {}", i, path_,
           std::feof(file.get()) != 0 ? "the file has become shorter" : std::generic_category().message(errno));
    }
    labels[i] = record[0];
    interleave(&record[1], &pixels[i * kImageBytes]);
  }
}

}  // namespace reel::data
