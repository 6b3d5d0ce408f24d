#include "runtime/disk_cache.h"

#include <fmt/core.h>
#include <reel/internal/tensor_impl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "runtime/environment.h"

namespace reel::disk_cache {
namespace {

namespace fs = std::filesystem;

/// Empty if there is nowhere to cache.
fs::path folder() {
  if (const auto chosen = environment("REEL_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const auto caches = environment("XDG_CACHE_HOME"); !caches.empty()) return fs::path(caches) / "reel";
  if (const auto home = environment("HOME"); !home.empty()) return fs::path(home) / ".cache" / "reel";
  return {};
}

/// An entry holds its whole key, so that two keys with one digest cannot be confused, and a digest of its value.
std::string header(std::string_view key, std::string_view value) { return fmt::format("{}\n{}\n", key, digest(value)); }

}  // namespace

// FNV-1a.
std::string digest(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

std::optional<std::string> read(std::string_view key) {
  if (folder().empty()) return std::nullopt;
  std::ostringstream contents;
  contents << std::ifstream(folder() / digest(key), std::ios::binary).rdbuf();
  const std::string_view entry = contents.view();
  const std::size_t header_size = header(key, "").size();
  if (entry.size() < header_size) return std::nullopt;
  const std::string_view value = entry.substr(header_size);
  if (!entry.starts_with(header(key, value))) return std::nullopt;
  return std::string(value);
}

void write(std::string_view key, std::string_view value) {
  if (folder().empty()) return;
  std::error_code ignored;
  fs::create_directories(folder(), ignored);
  // Renamed into place, so that other processes see all of an entry or none of it.
  const fs::path draft = folder() / fmt::format("draft-{}-{}", getpid(), next_id());
  std::ofstream file(draft, std::ios::binary);
  file << header(key, value) << value;
  file.close();
  if (file) fs::rename(draft, folder() / digest(key), ignored);
  fs::remove(draft, ignored);
}

}  // namespace reel::disk_cache
