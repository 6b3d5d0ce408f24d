#include <reel/core/creation.h>
#include <reel/core/safetensors.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "atomic_file.h"
#include "file.h"
#include "safetensors_header.h"

namespace reel {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::uint64_t kLengthBytes = 8;

/// The widest types go first, which aligns every tensor for readers that map the file.
std::vector<std::size_t> storage_order(const NamedTensors& tensors) {
  std::vector<std::size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-size_of(tensors[i].second.dtype()), i); });
  return order;
}

std::uint64_t read_header_length(const io::InputFile& file) {
  if (file.size() < kLengthBytes) {
    fail("load: '{}' is truncated or not a safetensors file: it has only {} bytes", file.path(), file.size());
  }
  std::array<char, kLengthBytes> bytes{};
  file.read(0, bytes.data(), bytes.size());
  const auto length = std::bit_cast<std::uint64_t>(bytes);

  if (length > io::kMaxHeaderBytes) {
    const std::string_view start{bytes.data(), bytes.size()};
    const bool pickle = start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
    if (pickle || start.starts_with("PK\x03\x04")) {
      fail(
          "load: '{}' is a {}, as torch.save writes, not a safetensors file. Convert it in Python with "
          "safetensors.torch.save_file(torch.load(path), new_path)",
          file.path(), pickle ? "pickle" : "zip archive");
    }
    fail("load: '{}' is not a safetensors file, or its header of {} bytes is over the limit of {}", file.path(), length,
         io::kMaxHeaderBytes);
  }
  if (length > file.size() - kLengthBytes) {
    fail("load: '{}' is truncated: its header takes {} bytes, but the file has {}", file.path(), length, file.size());
  }
  return length;
}

}  // namespace

void save_safetensors(const std::string& path, const NamedTensors& tensors) {
  const Untaped untaped;
  std::vector<io::HeaderEntry> entries;
  for (const auto& [name, tensor] : tensors) {
    if (!tensor.defined()) fail("save: tensor '{}' is undefined", name);
    entries.push_back({.name = name, .dtype = tensor.dtype(), .shape = tensor.shape()});
  }
  const std::vector<std::size_t> order = storage_order(tensors);
  std::uint64_t offset = 0;
  for (const std::size_t i : order) {
    entries[i].begin = offset;
    offset += static_cast<std::uint64_t>(tensors[i].second.numel() * size_of(entries[i].dtype));
    entries[i].end = offset;
  }
  const std::string header = io::format_header(entries);
  const std::uint64_t header_length = header.size();

  io::AtomicFile file{path};
  file.write(&header_length, kLengthBytes);
  file.write(header.data(), header.size());
  std::vector<std::uint8_t> bytes;
  for (const std::size_t i : order) {
    bytes.resize(entries[i].end - entries[i].begin);
    if (bytes.empty()) continue;
    tensors[i].second.copy_to_host(bytes.data(), entries[i].dtype);
    file.write(bytes.data(), bytes.size());
  }
  file.commit();
}

NamedTensors load_safetensors(const std::string& path) {
  const io::InputFile file{path};
  std::string header(read_header_length(file), '\0');
  file.read(kLengthBytes, header.data(), header.size());
  const std::uint64_t data_start = kLengthBytes + header.size();

  NamedTensors tensors;
  std::vector<std::uint8_t> bytes;
  for (io::HeaderEntry& entry : io::parse_header(header, file.size() - data_start, path)) {
    bytes.resize(entry.end - entry.begin);
    file.read(data_start + entry.begin, bytes.data(), bytes.size());
    if (entry.dtype == DType::boolean && std::ranges::any_of(bytes, [](std::uint8_t byte) { return byte > 1; })) {
      fail("load: cannot use '{}': the bool tensor '{}' holds bytes other than 0 and 1", path, entry.name);
    }
    const TensorOptions options{.dtype = entry.dtype, .device = Device::cpu};
    tensors.emplace_back(std::move(entry.name), bytes.empty()
                                                    ? empty(entry.shape, options)
                                                    : from_host(bytes.data(), entry.dtype, entry.shape, options));
  }
  return tensors;
}

}  // namespace reel
