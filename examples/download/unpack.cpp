#include "unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <reel/internal/fail.h>

#include <array>
#include <filesystem>
#include <memory>

namespace reel::examples {

std::vector<File> unpack(const File& packed, const std::vector<std::string>& members) {
  const std::unique_ptr<archive, int (*)(archive*)> reader{archive_read_new(), archive_read_free};
  if (!reader) fail("download: libarchive cannot start");
  const auto checked = [&](la_ssize_t result) {
    if (result >= ARCHIVE_OK) return result;
    const char* reason = archive_error_string(reader.get());
    fail("download: cannot unpack {}: {}", packed.name, reason != nullptr ? reason : "it is corrupt");
  };
  checked(archive_read_support_filter_gzip(reader.get()));
  checked(archive_read_support_format_tar(reader.get()));
  checked(archive_read_open_memory(reader.get(), packed.bytes.data(), packed.bytes.size()));

  std::vector<File> files;
  std::vector<std::string> missing = members;
  std::array<char, 1 << 16> chunk{};
  archive_entry* entry = nullptr;
  while (checked(archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF) {
    const char* path = archive_entry_pathname(entry);
    if (path == nullptr || std::erase(missing, path) == 0) continue;
    File& file = files.emplace_back(File{.name = std::filesystem::path(path).filename(), .bytes = {}});
    while (const la_ssize_t count = checked(archive_read_data(reader.get(), chunk.data(), chunk.size()))) {
      file.bytes.append(chunk.data(), count);
    }
  }
  if (!missing.empty()) fail("download: {} does not hold {}", packed.name, missing.front());
  return files;
}

}  // namespace reel::examples
