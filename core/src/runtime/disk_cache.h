#pragma once

#include <optional>
#include <string>
#include <string_view>

// What is slow to work out and the same at every start: compiled kernels and tuning results. The folder is
// REEL_CACHE_DIR, or else reel/ in the user's cache folder. An entry that is damaged, or cannot be read or written,
// is only a miss.
namespace reel::disk_cache {

/// A hash of `text` that, unlike std::hash, is the same in every build.
std::string digest(std::string_view text);

std::optional<std::string> read(std::string_view key);
void write(std::string_view key, std::string_view value);

}  // namespace reel::disk_cache
