#include "bytes.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <stdexcept>

namespace reel::testing {

void write_bytes(const std::string& path, const std::string& bytes) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::filesystem::remove(path);  // Overwriting a file makes ext4 wait for the disk.
  std::ofstream file{path, std::ios::binary};
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + path);
}

std::string read_bytes(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string gzip(const std::string& bytes) {
  constexpr int kGzipWrapper = 16;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipWrapper, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int status = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (status != Z_STREAM_END) throw std::runtime_error("cannot compress");
  return packed;
}

std::string random_bytes(std::size_t count, std::uint32_t seed) {
  std::mt19937 random{seed};
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string mutated(std::string bytes, std::uint32_t seed) {
  std::mt19937 random{seed};
  // Half the changes go to the start, where the header is.
  const std::size_t reach = random() % 2 == 0 ? std::min<std::size_t>(bytes.size(), 16) : bytes.size();
  const std::size_t place = random() % reach;
  const std::size_t count = 1 + random() % 8;
  switch (random() % 5) {
    case 0: return bytes.erase(place);
    case 1: return bytes.erase(place, count);
    case 2: return bytes.insert(place, random_bytes(count, seed));
    default: bytes[place] = static_cast<char>(bytes[place] ^ (1 << (count - 1))); return bytes;
  }
}

}  // namespace reel::testing
