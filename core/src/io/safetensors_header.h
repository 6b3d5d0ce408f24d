#pragma once

#include <reel/core/dims.h>
#include <reel/core/dtype.h>

#include <cstdint>
#include <string>
#include <vector>

// A safetensors file is the length of its header in 8 little-endian bytes, the header in JSON, and the tensors' bytes.
namespace reel::io {

/// Room for more than 100,000 tensors.
constexpr std::uint64_t kMaxHeaderBytes = std::uint64_t{16} << 20;

struct HeaderEntry {
  std::string name;
  DType dtype = DType::f32;
  Shape shape{};
  /// Counted from the end of the header.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// The JSON text, padded so that the data starts at a multiple of 8.
std::string format_header(const std::vector<HeaderEntry>& entries);

/// Throws unless the entries are well formed and tile exactly `data_bytes`. `path` is for messages.
std::vector<HeaderEntry> parse_header(const std::string& text, std::uint64_t data_bytes, const std::string& path);

}  // namespace reel::io
