#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace reel::io {

/// Throws the error in `errno`, as in "load: cannot open 'net.safetensors': No such file or directory".
[[noreturn]] void fail_with_errno(std::string_view action, const std::string& path);

/// Throws if the system would read `path` as another path, or as none.
void require_valid_path(std::string_view op, const std::string& path);

/// Owns a file descriptor, or holds -1.
class Descriptor {
 public:
  Descriptor() = default;
  ~Descriptor() { reset(-1); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  /// Returns whether `number` is a descriptor, and so whether the call that gave it succeeded.
  bool reset(int number);
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

/// A regular file that is open for reading. It stays the same file even if another takes its name.
class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Reads exactly `count` bytes.
  void read(std::uint64_t offset, void* destination, std::uint64_t count) const;

 private:
  std::string path_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace reel::io
