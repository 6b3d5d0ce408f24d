#pragma once

#include <reel/core/dims.h>
#include <zlib.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reel::data {

/// An open IDX file of bytes, gzip'd or not: two zero bytes, the type, the rank, each size as a big-endian 32-bit
/// number, and then the values in row-major order.
class IdxFile {
 public:
  /// The values are the ranks.
  enum class Content : std::uint8_t { labels = 1, images = 3 };

  /// Reads and checks the header. Errors start with `op`.
  IdxFile(std::string_view op, std::string path, Content content);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// What the header claims: only `read_values` shows whether it is true.
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Reads the rest of the file, which must be exactly as long as the header says.
  std::vector<std::uint8_t> read_values();

 private:
  void read_magic_number(Content content);
  void read_shape(int rank);
  std::array<std::uint8_t, 4> read_header_word();
  /// The number of bytes read, which is less than asked for only at the end of the file.
  std::size_t read(std::span<std::uint8_t> bytes);

  std::string_view op_;
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  Shape shape_;
  std::size_t value_count_ = 1;
};

}  // namespace reel::data
