#include "idx_file.h"

#include <fmt/format.h>
#include <reel/internal/fail.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace reel::data {
namespace {

constexpr std::uint8_t kByteType = 0x08;
constexpr std::size_t kMaxValues = std::size_t{1} << 31;
constexpr std::size_t kChunkBytes = std::size_t{1} << 20;
/// Room for MNIST without growing. Beyond it, memory follows the bytes that arrive and not the header's claim.
constexpr std::size_t kFirstCapacity = std::size_t{48} << 20;

std::string describe(int rank) {
  if (rank == static_cast<int>(IdxFile::Content::labels)) return "labels";
  if (rank == static_cast<int>(IdxFile::Content::images)) return "images";
  return fmt::format("an array of {} dimensions", rank);
}

}  // namespace

IdxFile::IdxFile(std::string_view op, std::string path, Content content)
    : op_(op), path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) fail("{}: cannot open {}: {}", op_, path_, std::generic_category().message(errno));
  gzbuffer(file_.get(), kChunkBytes / 8);
  read_magic_number(content);
  read_shape(static_cast<int>(content));
}

void IdxFile::read_magic_number(Content content) {
  const auto magic = read_header_word();
  if (magic[0] != 0 || magic[1] != 0 || magic[2] != kByteType) {
    fail("{}: {} is not an IDX file of bytes: it starts with {:02x}, and not with 00 00 08", op_, path_,
         fmt::join(magic, " "));
  }
  if (const int rank = static_cast<int>(content); magic[3] != rank) {
    fail("{}: {} holds {}, but should hold {}. Were two files swapped?", op_, path_, describe(magic[3]),
         describe(rank));
  }
}

void IdxFile::read_shape(int rank) {
  for (int dim = 0; dim < rank; ++dim) {
    std::int64_t size = 0;
    for (const std::uint8_t byte : read_header_word()) size = size * 256 + byte;
    shape_.push_back(size);
    // Capped at each step, so that the product cannot overflow.
    value_count_ = std::min(value_count_ * static_cast<std::size_t>(size), kMaxValues + 1);
  }
  if (value_count_ == 0) fail("{}: {} is empty: its header gives the shape {}", op_, path_, shape_);
  if (value_count_ > kMaxValues) {
    fail("{}: {} is corrupt or too large: its header gives the shape {}, and the limit is {} GiB", op_, path_, shape_,
         kMaxValues >> 30);
  }
}

std::array<std::uint8_t, 4> IdxFile::read_header_word() {
  std::array<std::uint8_t, 4> word{};
  if (read(word) < word.size()) fail("{}: {} is truncated: it ends before its header does", op_, path_);
  return word;
}

std::vector<std::uint8_t> IdxFile::read_values() {
  // Asking for one byte too many finds an overlong file, and makes zlib go on to the checksum at the end.
  const std::size_t wanted = value_count_ + 1;
  std::vector<std::uint8_t> values;
  values.reserve(std::min(wanted, kFirstCapacity));
  std::size_t count = 0;
  while (count == values.size() && count < wanted) {
    values.resize(std::min(wanted, count + kChunkBytes));
    count += read(std::span(values).subspan(count));
  }
  if (count < value_count_) {
    fail("{}: {} is truncated: it holds {} of the {} values of its shape {}", op_, path_, count, value_count_, shape_);
  }
  if (count > value_count_) {
    fail("{}: {} is corrupt or too long: it goes on after the {} values of its shape {}", op_, path_, value_count_,
         shape_);
  }
  values.resize(count);
  return values;
}

std::size_t IdxFile::read(std::span<std::uint8_t> bytes) {
  const int count = gzread(file_.get(), bytes.data(), static_cast<unsigned>(bytes.size()));
  int status = Z_OK;
  const char* reason = gzerror(file_.get(), &status);  // It starts with the path.
  if (status == Z_BUF_ERROR) fail("{}: {} is truncated: its gzip stream breaks off", op_, path_);
  if (status == Z_DATA_ERROR) fail("{}: corrupt gzip data in {}", op_, reason);
  if (status != Z_OK) fail("{}: cannot read {}", op_, reason);
  return static_cast<std::size_t>(count);
}

}  // namespace reel::data
